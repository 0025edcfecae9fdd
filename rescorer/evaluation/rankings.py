"""Whether the order of the systems depends on the normalisation."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from rescorer.errors import InputError
from rescorer.evaluation.alignment import word_errors
from rescorer.evaluation.normalisation import NORMALISATIONS, Normalisation
from rescorer.evaluation.rates import rate
from rescorer.evaluation.utterance import Utterance, reference_words, settled

_CHECKED = ("default", "whisper", "spoken")


class OtherRates:
    """Each system's error rate under the normalisations that were not chosen."""

    def __init__(self, chosen: Normalisation, systems: int) -> None:
        names = [name for name in _CHECKED if name != chosen.name and systems > 1]
        self._errors = {name: [0] * systems for name in names}
        self._words = {name: [0] * systems for name in names}

    def add(self, reference: Utterance, outputs: Sequence[Utterance]) -> None:
        for name in list(self._errors):
            try:
                self._count(name, reference, outputs)
            except InputError:  # a check on the side must not stop the evaluation that was asked for
                del self._errors[name]

    def _count(self, name: str, reference: Utterance, outputs: Sequence[Utterance]) -> None:
        split = NORMALISATIONS[name].split
        words = reference_words(reference.text, split)
        for system, output in enumerate(outputs):
            meant, heard = settled(words, output.text, split)
            self._errors[name][system] += word_errors(meant, heard)
            self._words[name][system] += len(meant)

    def differing(self, rates: Mapping[str, float]) -> dict[str, dict[str, float]]:
        """The rates, best first, of each normalisation that reverses the order of two systems."""
        found = {}
        for name, errors in self._errors.items():
            others = dict(zip(rates, map(rate, errors, self._words[name]), strict=True))
            if any(rates[one] < rates[rival] and others[one] > others[rival] for one, rival in permutations(rates, 2)):
                found[name] = dict(sorted(others.items(), key=lambda item: item[1]))
        return found
