"""The settings of n-gram training, checked before any text is read."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rescorer.errors import InputError, LimitError
from rescorer.files import PathArg

SMOOTHINGS = (
    "kneser-ney",
    "plain-kneser-ney",
    "absolute-discounting",
    "witten-bell",
    "good-turing",
    "interpolated",
    "add-k",
    "laplace",
    "maximum-likelihood",
    "stupid-backoff",
)
_OTHER_NAMES = {
    "modified-kneser-ney": "kneser-ney",
    "katz": "good-turing",
    "jelinek-mercer": "interpolated",
    "mle": "maximum-likelihood",
}
MAX_ORDER = 63
MAX_CODE_BITS = 16
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([KMGT])i?)?B?\s*", re.IGNORECASE)


@dataclass
class TrainingOptions:
    """The keyword arguments of `NgramModel.train`, which documents them."""

    order: int = 3
    smoothing: str = "kneser-ney"
    tokens: str = "words"
    k: float | None = None
    discount: float | None = None
    min_count: int | Sequence[int] = 1
    max_words: int | None = None
    bits: int | None = None
    memory: int | str = "512M"
    temp_dir: PathArg | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        name = self.smoothing.lower().replace("_", "-")
        self.smoothing = _OTHER_NAMES.get(name, name)
        if self.smoothing not in SMOOTHINGS:
            raise InputError(f"smoothing must be one of {', '.join(SMOOTHINGS)}, not {name!r}")
        if self.order < 1:
            raise InputError(f"order must be at least 1, not {self.order}")
        if self.order > MAX_ORDER:
            raise LimitError(f"order can be at most {MAX_ORDER}, not {self.order}")
        if self.k is not None and (self.smoothing != "add-k" or not 0 < self.k < math.inf):
            raise InputError("k must be above 0, and is for add-k smoothing only")
        takes_discount = self.smoothing in ("plain-kneser-ney", "absolute-discounting")
        if self.discount is not None and not (takes_discount and 0 < self.discount <= 1):
            raise InputError(
                "discount must be above 0 and at most 1, and is for plain-kneser-ney or absolute-discounting"
            )
        if self.max_words is not None and self.max_words < 1:
            raise InputError(f"max_words must be at least 1, not {self.max_words}")
        counts = self.min_count_by_order
        if len(counts) != self.order or min(counts) < 1 or counts[1:] != sorted(counts[1:]):
            raise InputError("min_count takes a number from 1 up for each order at most, none below the one before")
        if self.temp_dir is not None and not os.path.isdir(os.path.expanduser(self.temp_dir)):
            raise InputError.at(self.temp_dir, None, "is not a folder")
        check_bits(self.bits)
        if self.memory_bytes < 1024:
            raise InputError(f"memory is in bytes unless it has a unit; write 500M or 2G, not {self.memory}")

    @property
    def min_count_by_order(self) -> list[int]:
        counts = [1, self.min_count][: self.order] if isinstance(self.min_count, int) else list(self.min_count)
        return counts + counts[-1:] * (self.order - len(counts))

    @property
    def memory_bytes(self) -> float:
        size = _SIZE.fullmatch(str(self.memory))
        if size is None:
            raise InputError(f"memory must be a size such as 500M or 2G, not {self.memory!r}")
        return float(size[1]) * (1 << 10 * " KMGT".index((size[2] or " ").upper()))


def check_bits(bits: int | None) -> None:
    if bits is not None and not 2 <= bits <= MAX_CODE_BITS:
        raise InputError(f"bits must be from 2 to {MAX_CODE_BITS}, not {bits}")
