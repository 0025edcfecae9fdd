"""Correct captions as a recogniser delivers them. A term may span pieces, and released text is final."""

import rescorer

live = rescorer.Corrector(fast=True, source="speech", glossary=["Grafana"]).live()
for piece in ["All of our charts", " live in graph", " ana, next to", " the logs.", " Any questions", " so far?"]:
    final = live.feed(piece)
    print(f"final: {final!r:55} held back: {live.pending!r}")
print(f"final: {live.finish()!r}")
