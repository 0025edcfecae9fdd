"""Get names and jargon right, and touch nothing else."""

import rescorer
from rescorer import Term

glossary = rescorer.Glossary(
    [
        "Grafana",
        "atorvastatin",
        "P&L",
        "KX9",
        "Slack",
        Term("nginx", mishearings=["engine ex"]),
        Term("Niamh", sounds_like=["neev"]),
    ]
)
corrector = rescorer.Corrector(fast=True, source="speech", glossary=glossary, glossary_only=True)

for result in corrector.correct_batch(
    [
        "Neeve put the engine ex logs into graph ana.",
        "The K X nine carried the P and L, and the K X five did not.",
        "He takes a torva statin every night.",
        "There is too much slack in the rope.",
    ]
):
    print(result.text)
    for edit in result.edits:
        print(f"    {edit.original} -> {edit.replacement} ({edit.confidence:.2f})")

# A glossary given with the call stands in for the corrector's own.
print(corrector.correct("We run it on cooper netties.", glossary=["Kubernetes"]).text)
