"""What the plugin keeps in a store's folder."""
