"""Beam search over CTC output."""
