"""From a WAV file through wav2vec2 to text with word times. With no file, espeak-ng speaks a sentence.

Needs: torch, transformers

    python examples/decode_audio.py [speech.wav]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from scipy.io import wavfile
from scipy.signal import resample_poly
from transformers import AutoModelForCTC, AutoProcessor

import rescorer

MODEL, RATE, FRAME_SECONDS = "facebook/wav2vec2-base-960h", 16_000, 0.02
SENTENCE = "The weather was cold, so we stayed at home and finished reading the newspaper."

with tempfile.TemporaryDirectory() as folder:
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(folder, "speech.wav")
    if not sys.argv[1:]:
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "140", "-w", path, SENTENCE], check=True)
    rate, samples = wavfile.read(path)
audio = resample_poly(samples.reshape(len(samples), -1).mean(axis=1), RATE, rate)

processor, model = AutoProcessor.from_pretrained(MODEL), AutoModelForCTC.from_pretrained(MODEL)
with torch.inference_mode():
    logits = model(**processor(audio=audio, sampling_rate=RATE, return_tensors="pt")).logits[0]

best = rescorer.CtcDecoder(processor.tokenizer.get_vocab()).decode(logits)[0]
print("greedy: ", processor.decode(logits.argmax(-1)))
print("decoded:", best.text)
for word in best.words:
    print(f"{word.start * FRAME_SECONDS:6.2f} {word.end * FRAME_SECONDS:6.2f}  {word.confidence:.2f}  {word.text}")
