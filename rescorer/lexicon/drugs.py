"""Names of drugs, so that one is never taken for a mishearing of another. Only checksums of the names are stored."""

import zlib
from functools import cache

import numpy as np

from rescorer.archive import BUILT_IN, load_archive
from rescorer.kernels import Array

DRUGS_FILE, DRUGS_KIND, DRUGS_VERSION = BUILT_IN / "english.drugs.bin", "drug names", 1


def name_checksum(name: str) -> int:
    return zlib.crc32(name.lower().encode(errors="replace"))


def drug_of(name: str) -> int | None:
    """A number that all names of one drug share, or None for any other word."""
    checksums, drugs = _tables()
    checksum = np.uint32(name_checksum(name))
    place = int(checksums.searchsorted(checksum))
    return int(drugs[place]) if place < len(checksums) and checksums[place] == checksum else None


@cache
def _tables() -> tuple[Array, Array]:
    arrays = load_archive(DRUGS_FILE, DRUGS_KIND, DRUGS_VERSION).arrays
    return arrays["checksums"], arrays["drugs"]
