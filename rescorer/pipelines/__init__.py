"""Data frames, Spark and spaCy."""
