"""Caption files: one block that edits cues, and a reader for each format."""
