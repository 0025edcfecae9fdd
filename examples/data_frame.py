"""Correct a column of a data frame, and measure the gain against references.

Needs: pandas
"""

import pandas as pd

import rescorer

frame = pd.DataFrame(
    {
        "text": ["I never recieved my parcel", None, "Exellent service, very helpfull staff"],
        "reference": ["I never received my parcel", None, "Excellent service, very helpful staff"],
    }
)

results = rescorer.Corrector(fast=True, source="typed").correct_batch(frame["text"])
frame["corrected"] = [result.text if result else None for result in results]
frame["edits"] = [len(result.edits) if result else 0 for result in results]
print(frame[["corrected", "edits"]])

for column in ("text", "corrected"):
    print(f"WER of {column}: {rescorer.wer(frame['reference'], frame[column]):.1%}")
