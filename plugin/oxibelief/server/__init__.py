"""The HTTP server: one process that writes, and killable workers that read its snapshots."""
