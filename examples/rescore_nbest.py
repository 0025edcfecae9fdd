"""Rank a recogniser's N-best list, then look past it."""

import rescorer

hypotheses = [
    ("their is no place like holm", -1.0),
    ("there is no place like holm", -1.2),
    ("their is no place like home", -1.3),
]

for hypothesis in rescorer.Rescorer(fast=True).rescore(hypotheses):
    print(f"{hypothesis.probability:6.1%}  {hypothesis.text}")

best = rescorer.Rescorer(fast=True, expand=True).rescore(hypotheses)[0]
print("expanded:", best.text)
print("  ".join(f"{word.text} {word.confidence:.2f}" for word in best.words))
