"""The `rescorer` command."""
