"""Lattices and their search."""
