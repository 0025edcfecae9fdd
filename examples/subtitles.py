"""Fix the names in subtitles and in Whisper's output, with a review step in between."""

import tempfile
from pathlib import Path

import rescorer

SUBTITLES = """\
1
00:00:01,000 --> 00:00:03,500
Today we put a graph ana dashboard

2
00:00:03,500 --> 00:00:06,000
on our <i>cooper netties</i> cluster.
"""

corrector = rescorer.Corrector(fast=True, source="speech", glossary=["Grafana", "Kubernetes"], glossary_only=True)

with tempfile.TemporaryDirectory() as name:
    source, review, fixed = (Path(name, file) for file in ("episode.srt", "edits.csv", "fixed.srt"))
    source.write_text(SUBTITLES, encoding="utf-8")
    for found in rescorer.find_edits(corrector, source):
        print(f"line {found.line}: {found.edit.original} -> {found.edit.replacement} ({found.edit.confidence:.0%})")

    rescorer.correct_file(corrector, source, review=review)
    # Here you would open edits.csv in a spreadsheet, and delete or change rows.
    rescorer.apply_review(review, fixed)
    print(fixed.read_text(encoding="utf-8"))

words = [(" Open", 0.0, 0.3), (" the", 0.3, 0.4), (" graph", 0.4, 0.8), (" ana", 0.8, 1.1), (" dashboard.", 1.1, 1.7)]
segment = {
    "text": "".join(word for word, _, _ in words),
    "words": [{"word": word, "start": start, "end": end} for word, start, end in words],
}
transcript = rescorer.correct_transcript(corrector, {"text": segment["text"], "segments": [segment]})
print(transcript["text"], transcript["segments"][0]["words"][2])
