"""The matches of a trial, labelled by what they would do to the word errors."""

from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate

import numpy as np
from rapidfuzz.distance import Levenshtein

from recipes.glossary_trials import Trial
from rescorer.glossary.features import match_features
from rescorer.glossary.glossary import Glossary
from rescorer.glossary.replacement import replacement_for
from rescorer.glossary.scan import Match, Scan
from rescorer.judging.batch import Batch
from rescorer.judging.network import as_matrix
from rescorer.kernels import Array, Struct
from rescorer.text.hints import Hints
from rescorer.text.words import normalised_words

WRONG, RIGHT, RIGHT_BUT_FOR_BOUNDS = range(3)


class Examples:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        texts = [" ".join(record["text"] for record in document) for document in trial.documents]
        self.scan = Scan(Batch.of(texts, [Hints(trial.source)] * len(texts)), Glossary(trial.terms).index)
        self._starts = [
            [0, *accumulate(len(record["text"]) + 1 for record in document)] for document in trial.documents
        ]
        self._references: dict[int, list[str]] = {}

    def errors_mended(self, place: Match, replacement: str) -> int:
        """How many word errors an edit removes; 0 unless the reference has the term."""
        number = bisect_right(self._starts[place.text], place.start) - 1
        record, offset = self.trial.documents[place.text][number], self._starts[place.text][number]
        if id(record) not in self._references:
            self._references[id(record)] = normalised_words(record["reference"])
        reference, text = self._references[id(record)], record["text"]
        if not all(word in reference for word in normalised_words(replacement)):
            return 0
        edited = text[: place.start - offset] + replacement + text[place.end - offset :]
        before, after = (Levenshtein.distance(normalised_words(side), reference) for side in (text, edited))
        return max(before - after, 0)

    def is_unsure(self, replacement: str, features: Struct) -> bool:
        """Of an edit that mends nothing: whether the reference may be at fault."""
        return features["heard_unknown"] > 0 and replacement.lower() in self.trial.said

    def labelled_matches(self) -> tuple[Array, Array]:
        """Features and labels of the matches that no rule forbids."""
        scan = self.scan
        matches = scan.all_matches()
        described = match_features(scan, matches)
        labels, right = np.full(len(matches), -1), defaultdict(list)
        for row, place in enumerate(scan.spelled_out(matches)):
            if (replacement := replacement_for(scan, place)) is not None:
                labels[row] = WRONG
                if mended := self.errors_mended(place, replacement):
                    right[place.entry].append((row, mended, place))
                elif self.is_unsure(replacement, described[row]):
                    labels[row] = -1
        for rivals in right.values():
            for row, mended, place in rivals:
                best = max(gain for _, gain, other in rivals if other.first < place.stop and place.first < other.stop)
                labels[row] = RIGHT if mended == best else RIGHT_BUT_FOR_BOUNDS
        return as_matrix(described)[labels >= 0], labels[labels >= 0]
