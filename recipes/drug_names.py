"""Rebuild english.drugs.bin from the wheel of the drug-named-entity-recognition package.

python -m recipes.drug_names WHEEL
"""

import argparse
import bz2
import io
import pickle
import re
import zipfile
from typing import NoReturn

import numpy as np

from rescorer.archive import save_archive
from rescorer.lexicon.drugs import DRUGS_FILE, DRUGS_KIND, DRUGS_VERSION


class PlainData(pickle.Unpickler):
    """Reads dictionaries, lists and strings, and runs no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"the dictionary asks for {module}.{name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel")
    with zipfile.ZipFile(parser.parse_args().wheel) as wheel:
        packed = wheel.read("drug_named_entity_recognition/drug_ner_dictionary.pkl.bz2")
    variants = PlainData(io.BytesIO(bz2.decompress(packed))).load()["drug_variant_to_canonical"]
    # Shorter names are mostly abbreviations, which mean other things too.
    names = sorted(name for name in variants if re.fullmatch("[a-z]{5,}", name))
    drugs = np.unique([min(variants[name]) for name in names], return_inverse=True)[1]
    arrays = {"names": np.frombuffer(" ".join(names).encode(), np.uint8), "drugs": drugs.astype(np.uint16)}
    save_archive(DRUGS_FILE, DRUGS_KIND, DRUGS_VERSION, {}, arrays)
    print(f"{len(names):,} names of {drugs.max() + 1:,} drugs")


if __name__ == "__main__":
    main()
