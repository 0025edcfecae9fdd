"""Edits that might repair a text."""
