"""Learning a profile from documents, corrected transcripts and reviewed lists."""
