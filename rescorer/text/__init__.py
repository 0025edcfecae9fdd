"""Words, sentences and letter case."""
