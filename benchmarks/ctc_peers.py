"""The peers' side of `ctc.py`, which runs this in their own environment. Prints one JSON record for each peer."""

import json
import multiprocessing
import os
import sys
import time
from collections.abc import Callable

import numpy as np

Decode = Callable[[np.ndarray], str]
_decode: Decode


def pyctcdecode(labels: list[str], arpa: str, beam: int) -> dict[str, Decode]:
    from pyctcdecode import build_ctcdecoder

    decoder = build_ctcdecoder(labels, arpa)
    return {"pyctcdecode, defaults": lambda frames: decoder.decode(frames, beam_width=beam)}


def flashlight(labels: list[str], arpa: str, beam: int) -> dict[str, Decode]:
    from flashlight.lib.text import decoder as text
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    with open(arpa) as lines:
        while next(lines).strip() != "\\1-grams:":
            pass
        vocabulary = [line.split()[1] for line in iter(lambda: next(lines).strip(), "")]
    words, space, columns = Dictionary(vocabulary), labels.index("|"), {label: n for n, label in enumerate(labels)}
    model, trie = KenLM(arpa, words), text.Trie(len(labels), space)
    for number, word in enumerate(vocabulary):
        if set(word) <= columns.keys():
            trie.insert([*map(columns.get, word), space], number, model.score(model.start(False), number)[1])
    trie.smear(text.SmearingMode.MAX)

    def decoder(tokens: int, threshold: float) -> Decode:
        # The weights are torchaudio's defaults. Its model's scores are in base 10.
        options = text.LexiconDecoderOptions(
            beam, tokens, threshold, 2.0, 0.0, -np.inf, 0.0, False, text.CriterionType.CTC
        )
        search = text.LexiconDecoder(options, trie, model, space, 0, words.get_index("<unk>"), [], False)

        def decode(frames: np.ndarray) -> str:
            best = search.decode(frames.ctypes.data, *frames.shape)[0]
            return " ".join(vocabulary[word] for word in best.words if word >= 0)

        return decode

    return {
        "flashlight-text, torchaudio's defaults": decoder(len(labels), 50.0),
        "flashlight-text, 10 labels, threshold 25": decoder(10, 25.0),
    }


def _in_worker(frames: np.ndarray) -> str:
    return _decode(frames)


if __name__ == "__main__":
    labels_path, frames_path, arpa_path, beam_size, *wanted = sys.argv[1:]
    with open(labels_path) as file:
        lower_labels = [label.lower() for label in json.load(file)]
    utterances = [np.ascontiguousarray(matrix, np.float32) for matrix in np.load(frames_path).values()]
    for peer in map({"pyctcdecode": pyctcdecode, "flashlight": flashlight}.get, wanted):
        for name, _decode in peer(lower_labels, arpa_path, int(beam_size)).items():
            started = time.process_time()
            texts = list(map(_decode, utterances))
            alone = time.process_time() - started
            with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
                started = time.perf_counter()
                pool.map(_in_worker, utterances, chunksize=2)
                together = time.perf_counter() - started
            print(json.dumps({"name": name, "texts": texts, "alone": alone, "together": together}), flush=True)
