"""Proposing edits by spelling and by sound."""
