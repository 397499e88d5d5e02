"""Answers queries that rank or filter by confidence from the statements' order, and not row by row.

`annotations` turns `{| ob:confidence ?c |}` into the function, `shape` reads what a query ranks, and
`answering` chooses between `listing` the statements, `joining` them with other patterns, and `feeding` the
best of them to Oxigraph.
"""
