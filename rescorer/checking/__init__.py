"""Checking whole trees of documents and code, from the command and from an editor."""
