"""Results on their way to the store and to the functions."""
