"""Growable integer tables and the kernel decorator, shared by the closure and inference."""
