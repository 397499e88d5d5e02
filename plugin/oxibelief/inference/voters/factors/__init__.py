"""The arithmetic of the voter models, one factor to a file. Nothing here keeps state or decides an order."""
