"""Telling prose from the rest of a document or of source code."""
