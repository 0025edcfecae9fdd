"""Whisper's beams for synthetic speech, as N-best lists for `strong_recognisers.py`.

Piper voices read the references of the two Parakeet sets in a noisy room. Needs torch, transformers and espeak-ng, and
takes about three seconds of a core for each utterance.

    python -m benchmarks.whisper_beams --data DIR --out beams.jsonl
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from transformers import GenerationMixin, WhisperForConditionalGeneration, WhisperProcessor

from recipes.datasets import Record, read_set
from recipes.synthetic_frames import RATE, VOICES, Voice, in_a_room

SETS = ("parakeet-earnings22", "parakeet-librispeech")
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
BEAMS, MOST_TOKENS = 5, 70


def lists(data: Path, name: str) -> Iterator[Record]:
    torch.set_num_threads(1)
    random, voices = np.random.default_rng(0), [Voice(voice, 1) for voice in VOICES]
    processor, model = WhisperProcessor.from_pretrained(name), WhisperForConditionalGeneration.from_pretrained(name)
    prompt = torch.tensor([processor.tokenizer.convert_tokens_to_ids(PROMPT)])
    rows = [row for each in SETS for row in read_set(data, f"onebest/{each}")]
    for number, row in enumerate(row for row in rows if 8 <= len(row["reference"].split()) <= 32):
        audio = in_a_room(voices[number % len(voices)].say(row["reference"], random), random)
        features = processor(audio / abs(audio).max(), sampling_rate=RATE, return_tensors="pt").input_features
        # Whisper's own `generate` returns copies of its best beam; the general one returns them all.
        beams = GenerationMixin.generate(
            model,
            features,
            decoder_input_ids=prompt,
            num_beams=BEAMS,
            num_return_sequences=BEAMS,
            max_new_tokens=MOST_TOKENS,
            length_penalty=0.0,
            output_scores=True,
            return_dict_in_generate=True,
        )
        texts = processor.batch_decode(beams.sequences, skip_special_tokens=True)
        scored = zip(texts, beams.sequences_scores.tolist(), strict=True)
        hypotheses = [{"text": text.strip(), "score": score} for text, score in scored]
        yield {"id": row["id"], "reference": row["reference"], "hypotheses": hypotheses}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="openai/whisper-base")
    arguments = parser.parse_args()
    with arguments.out.open("w", buffering=1) as out:
        out.writelines(json.dumps(record) + "\n" for record in lists(arguments.data, arguments.model))
