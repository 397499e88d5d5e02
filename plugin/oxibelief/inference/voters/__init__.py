"""Models of voters. Each weighs the votes on a statement, and learns from what else is known of it."""
