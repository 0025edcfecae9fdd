"""Recall and precision of a glossary's terms."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rescorer.evaluation.alignment import Alignment
from rescorer.evaluation.normalisation import Split
from rescorer.evaluation.report import TermScore


class TermFinder:
    """Finds terms in normalised words, the longest first. A possessive counts as its term."""

    def __init__(self, terms: Iterable[str], split: Split) -> None:
        self._terms = {tuple(map(_stem, split(term))): term for term in terms}
        self._terms.pop((), None)
        lengths = defaultdict(set)
        for words in self._terms:
            lengths[words[0]].add(len(words))
        self._lengths = {first: sorted(sizes, reverse=True) for first, sizes in lengths.items()}

    def find(self, words: Sequence[str]) -> dict[int, str]:
        """The term that begins at each place."""
        stems = tuple(map(_stem, words))
        found, free_from = {}, 0
        for start, first in enumerate(stems):
            for length in self._lengths.get(first, ()):
                span = stems[start : start + length]
                if start >= free_from and span in self._terms:
                    found[start], free_from = self._terms[span], start + len(span)
        return found


def _stem(word: str) -> str:
    return word.removesuffix("'s")


class TermTally:
    """A term is right if the output has it at the place that is aligned with the reference's."""

    def __init__(self, finder: TermFinder) -> None:
        self._finder = finder
        self._right = 0
        self._missed: Counter[str] = Counter()
        self._invented: Counter[str] = Counter()

    def add(self, alignment: Alignment) -> None:
        said, written = self._finder.find(alignment.reference), self._finder.find(alignment.hypothesis)
        for chunk in alignment.chunks if said and written else ():
            meant = range(chunk.ref_start_idx, chunk.ref_end_idx)
            heard = range(chunk.hyp_start_idx, chunk.hyp_end_idx)
            for meant_place, heard_place in zip(meant, heard, strict=False):
                if meant_place in said and said[meant_place] == written.get(heard_place):
                    del said[meant_place], written[heard_place]
                    self._right += 1
        self._missed.update(said.values())
        self._invented.update(written.values())

    def score(self, most_listed: int) -> TermScore:
        said, written = self._right + self._missed.total(), self._right + self._invented.total()
        return TermScore(
            recall=self._right / said if said else None,
            precision=self._right / written if written else None,
            said=said,
            written=written,
            right=self._right,
            missed=self._missed.most_common(most_listed),
            invented=self._invented.most_common(most_listed),
        )
