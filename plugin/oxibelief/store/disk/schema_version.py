"""What a saved model must have been saved under to be used."""

# `python -m tests.core.schema` raises it when the layout of what is saved has changed, or its meaning.
SCHEMA_VERSION = 15
