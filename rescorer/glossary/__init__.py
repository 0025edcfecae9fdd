"""Users' own names and jargon."""
