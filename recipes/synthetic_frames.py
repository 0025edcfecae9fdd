"""CTC output to fit decoder weights on, so that no measured set is fitted to.

Piper voices read LibriSpeech dev-clean references; the speech is slurred, shifted in pitch, echoed and mixed with
noise; wav2vec2-base-960h turns it into frames. Needs torch, transformers and the espeak-ng program.

    python -m recipes.synthetic_frames --data DIR --out frames.npz
"""

import argparse
import gzip
import json
import os
import subprocess
import unicodedata
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from scipy.signal import fftconvolve, lfilter, resample_poly
from transformers import AutoModelForCTC

VOICES = ("en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "en/en_US/john/medium/en_US-john-medium.onnx")
RATE = 16_000
UTTERANCES = 170
SEED = 0


class Voice:
    def __init__(self, name: str, threads: int) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.set_seed(SEED)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", name), options)
        self.settings = json.loads(Path(hf_hub_download("rhasspy/piper-voices", f"{name}.json")).read_text())

    def say(self, text: str, random: np.random.Generator) -> np.ndarray:
        command = ["espeak-ng", "-q", "--ipa", "-v", "en-us", text.lower()]
        spoken = " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
        known = self.settings["phoneme_id_map"]
        symbols = [symbol for symbol in f"^{unicodedata.normalize('NFD', spoken)}." if symbol in known]
        ids = [number for symbol in symbols for number in known[symbol] + known["_"]] + known["$"]
        slur, length = random.uniform(0.5, 0.8), random.uniform(0.9, 1.05)
        inputs = {"input": [ids], "input_lengths": [len(ids)], "scales": np.array([slur, length, 0.9], np.float32)}
        audio = self.session.run(None, inputs)[0].ravel()
        pitch = random.uniform(0.9, 1.1)
        return resample_poly(audio, RATE // 100, round(self.settings["audio"]["sample_rate"] * pitch / 100))


def in_a_room(audio: np.ndarray, random: np.random.Generator) -> np.ndarray:
    echo = random.normal(size=RATE // 5) * np.exp(-np.arange(RATE // 5) / (RATE * 0.04)) * random.uniform(0.005, 0.03)
    echo[0] = 1
    heard = np.pad(fftconvolve(audio, echo), (RATE // 10, 0))
    noise = lfilter([1], [1, -0.9], random.normal(size=len(heard)))
    heard = heard / heard.std() + noise / noise.std() * 10 ** (-random.uniform(12, 25) / 20)
    return ((heard - heard.mean()) / heard.std()).astype(np.float32)


def make_frames(data: Path, threads: int = 1) -> dict[str, np.ndarray]:
    """Log-probabilities by dev-clean id."""
    torch.set_num_threads(threads)
    random = np.random.default_rng(SEED)
    with gzip.open(data / "nbest/espnet100h-dev-clean.jsonl.gz", "rt") as lines:
        rows = [row for row in map(json.loads, lines) if 8 <= len(row["reference"].split()) <= 30]
    voices = [Voice(name, threads) for name in VOICES]
    recogniser = AutoModelForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    frames = {}
    for number, chosen in enumerate(random.permutation(len(rows))[:UTTERANCES]):
        audio = in_a_room(voices[number % len(voices)].say(rows[chosen]["reference"], random), random)
        with torch.inference_mode():
            logits = recogniser(torch.from_numpy(audio)[None]).logits[0]
        frames[rows[chosen]["id"]] = logits.log_softmax(-1).numpy().astype(np.float16)
    return frames


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    np.savez_compressed(arguments.out, **make_frames(arguments.data))
