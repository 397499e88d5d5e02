"""What queries and updates see. Oxigraph parses and evaluates them; this package decides on what."""
