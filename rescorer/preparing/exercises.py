"""Each job of the package, done once on a few words. A kernel is compiled when it is called, and these call all."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rescorer
from rescorer.checking.checker import Checker
from rescorer.checking.reading import page_of
from rescorer.checking.settings import Settings
from rescorer.checking.vocabulary import Usage
from rescorer.lm.ngram import NgramModel

_TEXT = "We recieve there letters in graph ana, and a torva statin helps. It doesnt mater."
_MENDED = "We receive their letters in Grafana, and atorvastatin helps. It doesn't matter."
_TERMS = ["Grafana", "atorvastatin"]
_ENGLISH = ["the cat sat under the table", "the dog sat near the window", "we watch grafana and zorblat"] * 3
_GERMAN = ["der hund läuft über die straße", "die katze schläft auf dem stuhl", "der hund sieht die katze"] * 3


def correct() -> None:
    corrector = rescorer.Corrector(fast=True, threads=1)
    corrector.correct(_TEXT)
    corrector.lattice(_TEXT).search(corrector.lm).posteriors()


def build_models() -> None:
    model = NgramModel.train(_ENGLISH, threads=1)
    NgramModel.train(_ENGLISH, smoothing="interpolated", held_out=_ENGLISH, threads=1)
    NgramModel.mix([model, model.quantize(), model.prune(1e-8)], held_out=_ENGLISH, threads=1)
    with TemporaryDirectory() as folder:
        for path in (Path(folder, "model.arpa"), Path(folder, "model.bin")):
            model.save(path)
            NgramModel.load(path).perplexity(_ENGLISH)
    rescorer.predict(model, "the")
    rescorer.fill_template("the ___ sat on {a|the} mat", fast=True, lm=model)


def combine() -> None:
    """Any model can stand in for the neural one, which is asked about close calls."""
    heard = ("Ann Jon a this red Tuesday", "Anne John the that green Thursday")
    transcripts = [" ".join(f"{_MENDED} We saw {word} one." for word in words.split()) for words in heard]
    rescorer.Corrector(neural=NgramModel.builtin(), threads=1).combine(transcripts)


def decode() -> None:
    labels = ["<pad>", *" abcdefghijklmnopqrstuvwxyz"]
    frames = np.full((7, len(labels)), math.log(0.01), np.float32)
    frames[range(7), [labels.index(letter) for letter in "the cat"]] = 0
    rescorer.CtcDecoder(labels, fast=True, glossary=_TERMS, threads=1).decode(frames)


def proofread() -> None:
    rescorer.Corrector(neural=NgramModel.builtin(), threads=1).correct(_TEXT)


def mend_terms() -> None:
    rescorer.Corrector(fast=True, glossary=_TERMS, threads=1).correct(_TEXT)


def rescore() -> None:
    ranker = rescorer.Rescorer(fast=True, glossary=_TERMS, threads=1)
    ranker.rescore([(_TEXT, -1.0), (_MENDED, -2.0)])
    ranker.rescore(rescorer.Lattice.from_arcs([0, 0, 1], [1, 1, 2], ["their", "there", "letters"]))


def check() -> None:
    settings = Settings(fast=True)
    Checker(settings, lambda: None, threads=1).check([page_of("notes.md", "markdown", _TEXT)], Usage())


def use_own_models() -> None:
    for lines in (_ENGLISH, _GERMAN):
        corrector = rescorer.Corrector(fast=True, lm=NgramModel.train(lines, threads=1), glossary=_TERMS, threads=1)
        corrector.correct(f"{_TEXT} Der hunt siht die katze.")


def learn() -> None:
    quick = rescorer.Corrector(fast=True, threads=1)
    profile = rescorer.learn([_MENDED], [(_TEXT, _MENDED)], corrector=quick)
    rescorer.Corrector(fast=True, profile=profile, threads=1).correct(_TEXT)


def evaluate() -> None:
    rescorer.wer([_MENDED], [_TEXT])


def ask_network(name: str, threads: int | None) -> None:
    """This downloads and converts the model, too."""
    model = rescorer.NeuralModel.load(name, threads=threads)
    model.score([_TEXT, _MENDED])
    rescorer.predict(model, "the")


# Those that share kernels stand apart, so that two processes seldom compile the same one.
EXERCISES = (
    *(correct, build_models, decode, combine, mend_terms, check),
    *(rescore, use_own_models, learn, proofread, evaluate),
)
