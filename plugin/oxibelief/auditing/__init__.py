"""How much of a graph is true, from a random sample of it, and which top part reaches a precision.

`design`, `survey`, `interval` and `precision` are the statistics, on plain arrays, and read in that order.
`sampling`, `report` and `selection` apply them to a knowledge base.
"""
