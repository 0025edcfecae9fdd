"""Make one transcript from three, and list what is left to listen to."""

import rescorer

transcripts = [
    "OK, our avenue grew by 20% in Europe. Expect the coming year to be harder, um, for two reasons.",
    "okay our revenue grew by twenty per cent in you rope we expect the coming year to be harder for three reasons",
    "Okay, our revenue blew by 20 percent in Europe. We expect the coming year to be harder for four reasons.",
]

result = rescorer.Corrector(fast=True).combine(transcripts)
print(result.text)
for edit in result.edits:
    print(f"edit: {edit.original} -> {edit.replacement} ({edit.confidence:.0%})")
for doubt in result.doubts:
    print(f"listen: {' / '.join(doubt.readings)} ({doubt.best}, {doubt.confidence:.0%})")
