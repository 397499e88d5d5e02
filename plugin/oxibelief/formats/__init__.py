"""Files in and out: RDF, tables and data frames. Nothing here knows a store."""
