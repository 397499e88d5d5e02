"""The RDFS# closure and its derivations, over integer ids. Nothing here knows a store."""
