"""Choosing among candidate edits."""
