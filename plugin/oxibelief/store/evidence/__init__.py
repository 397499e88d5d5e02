"""The user's quads as integers, and what they say."""
