"""Valid words, their sounds and their neighbours."""
