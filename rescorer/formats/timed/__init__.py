"""Transcripts with times: subtitles, CTM and the JSON of Whisper."""
