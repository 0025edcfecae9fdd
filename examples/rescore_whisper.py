"""Rescore the beams of Whisper for up to 30 seconds of a WAV file. With no file, espeak-ng speaks a sentence.

Needs: torch, transformers

    python examples/rescore_whisper.py [speech.wav]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from scipy.io import wavfile
from scipy.signal import resample_poly
from transformers import GenerationMixin, WhisperForConditionalGeneration, WhisperProcessor

import rescorer

MODEL, RATE, BEAMS = "openai/whisper-tiny", 16_000, 8
SENTENCE = "She bought fresh mangoes and a loaf of bread from the market."

with tempfile.TemporaryDirectory() as folder:
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(folder, "speech.wav")
    if not sys.argv[1:]:
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, SENTENCE], check=True)
    rate, samples = wavfile.read(path)
audio = resample_poly(samples.reshape(len(samples), -1).mean(axis=1), RATE, rate)

processor, model = WhisperProcessor.from_pretrained(MODEL), WhisperForConditionalGeneration.from_pretrained(MODEL)
features = processor(audio / max(abs(audio).max(), 1e-9), sampling_rate=RATE, return_tensors="pt").input_features
prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
# Whisper's own `generate` returns copies of its best beam; the general one returns them all.
beams = GenerationMixin.generate(
    model,
    features,
    decoder_input_ids=torch.tensor([processor.tokenizer.convert_tokens_to_ids(prompt)]),
    num_beams=BEAMS,
    num_return_sequences=BEAMS,
    length_penalty=0.0,  # so that each score is a log probability, not an average
    output_scores=True,
    return_dict_in_generate=True,
)
texts = [text.strip() for text in processor.batch_decode(beams.sequences, skip_special_tokens=True)]

print("Whisper: ", texts[0])
ranked = rescorer.Rescorer().rescore(zip(texts, beams.sequences_scores.tolist(), strict=True))
print("rescored:", ranked[0].text)
for hypothesis in ranked:
    print(f"{hypothesis.probability:6.1%}  beam {hypothesis.index + 1}  {hypothesis.text}")
