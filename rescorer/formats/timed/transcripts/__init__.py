"""JSON transcripts: one engine, and a description of each recogniser's layout."""
