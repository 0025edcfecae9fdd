"""Doing ahead of time all that a first run would do."""
