"""Showing edits to a person, and making those that are kept."""
