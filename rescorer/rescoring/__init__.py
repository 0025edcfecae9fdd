"""Ranking the hypotheses of a recogniser."""
