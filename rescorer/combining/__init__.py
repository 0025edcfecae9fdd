"""Several transcripts of one recording as a producer of edits to the first."""
