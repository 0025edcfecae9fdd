"""The jobs that interfaces.py times. Each takes a bench and a number of items, and returns its `Ways`."""
