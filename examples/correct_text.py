"""Correct a text, and look at what changed and at what else it might have been."""

import rescorer

corrector = rescorer.Corrector()
result = corrector.correct("Teh resturant doesnt open untill noon, so we had a peace of cake at the café.")

print(result.text)
for edit in result.edits:
    print(f"  {edit.start:3}  {edit.original} -> {edit.replacement}  ({edit.kind}, {edit.confidence:.2f})")
print("Next best:", result.alternatives[0])

# A service that answers one query at a time builds one fast corrector and shares it between its threads.
fast = rescorer.Corrector(fast=True, min_confidence=0.8)
print(fast.correct("cheap hotles near the airprot").text)
