"""Fit the letter-to-sound network to a pronouncing dictionary."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from rescorer.kernels import Array, kernel
from rescorer.lexicon.letter_to_sound import (
    FEATURE_VALUES,
    FEATURES,
    MAX_LETTERS,
    NARROW,
    SOUNDS,
    SYMBOLS,
    WIDE,
    SoundModel,
    letter_features,
)
from rescorer.lexicon.phones import PHONES

PHONE_IDS = len(PHONES)
ALIGNMENT_ROUNDS, EPOCHS, BATCH = 8, 20, 1024
SPARSITY = 0.25  # a penalty on active units, since only those cost time when the network runs


@kernel
def _count_sounds(
    symbols: Array, bounds: Array, phones: Array, phone_bounds: Array, odds: Array, counts: Array, best: Array
) -> None:
    """One round of expectation-maximisation over letters that each make a sound of up to two phones.

    A sound is numbered first * PHONE_IDS + second. `best` receives the likeliest sound of each letter, or -1.
    """
    for word in range(len(bounds) - 1):
        letters = symbols[bounds[word] : bounds[word + 1]]
        said = phones[phone_bounds[word] : phone_bounds[word + 1]]
        rows, columns = len(letters), len(said)
        sound = np.zeros((columns + 1, 3), np.int64)  # of the last 0, 1 or 2 phones before each column
        for column in range(1, columns + 1):
            sound[column, 1] = said[column - 1]
            sound[column, 2] = said[column - 2] * PHONE_IDS + said[column - 1] if column > 1 else 0
        forward, backward = np.zeros((rows + 1, columns + 1)), np.zeros((rows + 1, columns + 1))
        forward[0, 0] = backward[rows, columns] = 1.0
        for row in range(rows):
            for column in range(columns + 1):
                for taken in range(min(column, 2) + 1):
                    forward[row + 1, column] += forward[row, column - taken] * odds[letters[row], sound[column, taken]]
        total, end = forward[rows, columns], columns
        for row in range(rows - 1, -1, -1):
            best[bounds[word] + row] = -1
            if total == 0:
                continue
            top, choice = -1.0, 0
            for column in range(columns + 1):
                for taken in range(min(column, 2) + 1):
                    onward = odds[letters[row], sound[column, taken]] * backward[row + 1, column]
                    backward[row, column - taken] += onward
                    share = forward[row, column - taken] * onward / total
                    counts[letters[row], sound[column, taken]] += share
                    if column == end and share > top:
                        top, choice = share, taken
            best[bounds[word] + row] = sound[end, choice]
            end -= choice


@kernel
def _describe_letters(symbols: Array, chosen: Array, bounds: Array, features: Array) -> None:
    for word in range(len(bounds) - 1):
        start, end = bounds[word], bounds[word + 1]
        for place in range(end - start):
            letter_features(symbols[start:end], chosen[start:end], end - start, place, features[start + place])


def aligned_letters(dictionary: Mapping[str, bytes]) -> tuple[Array, Array, Array]:
    """Each letter's features and sound, and the phones of each sound. Words with a very rare sound are left out."""
    words = [word for word in dictionary if len(word) <= MAX_LETTERS]
    text = np.frombuffer("".join(words).encode(), np.uint8)
    symbols = np.where(text == ord("'"), SYMBOLS - 1, text.astype(np.int64) - 96)
    bounds = np.cumsum([0, *map(len, words)])
    phones = np.frombuffer(b"".join(dictionary[word] for word in words), np.uint8).astype(np.int64)
    phone_bounds = np.cumsum([0, *(len(dictionary[word]) for word in words)])
    reluctance = np.where(np.arange(PHONE_IDS**2) < PHONE_IDS, 1.0, 0.1)  # or pairs of phones would take over
    odds, best = np.tile(reluctance, (SYMBOLS, 1)), np.empty(len(symbols), np.int64)
    for _ in range(ALIGNMENT_ROUNDS):
        counts = np.full(odds.shape, 1e-6)
        _count_sounds(symbols, bounds, phones, phone_bounds, odds, counts, best)
        odds = reluctance * counts / counts.sum(axis=1, keepdims=True)
    sounds = np.array([sound for sound, _ in Counter(best[best >= 0].tolist()).most_common(SOUNDS)])
    numbers = np.full(PHONE_IDS**2 + 1, -1)
    numbers[sounds] = np.arange(len(sounds))
    chosen = numbers[best]
    features = np.empty((len(symbols), FEATURES), np.int64)
    _describe_letters(symbols, chosen, bounds, features)
    usable = np.repeat(np.minimum.reduceat(chosen, bounds[:-1]) >= 0, np.diff(bounds))
    return features[usable], chosen[usable], np.stack(np.divmod(sounds, PHONE_IDS), axis=1).astype(np.uint8)


def fit_sound_model(dictionary: Mapping[str, bytes], seed: int, epochs: int = EPOCHS) -> SoundModel:
    import torch

    features, chosen, sounds = aligned_letters(dictionary)
    inputs, targets = torch.from_numpy(features), torch.from_numpy(chosen)
    torch.manual_seed(seed)
    embeddings = torch.nn.EmbeddingBag(FEATURE_VALUES, WIDE, mode="sum")
    torch.nn.init.normal_(embeddings.weight, std=0.1)
    hidden, output = torch.nn.Linear(WIDE, NARROW), torch.nn.Linear(NARROW, SOUNDS)
    parameters = [*embeddings.parameters(), *hidden.parameters(), *output.parameters()]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.06, fused=True)
    steps = epochs * -(-len(inputs) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, total_steps=steps, pct_start=0.1)
    for epoch in range(epochs):
        for batch in torch.randperm(len(inputs)).split(BATCH):
            wide = embeddings(inputs[batch]).relu()
            loss = torch.nn.functional.cross_entropy(output(hidden(wide).relu()), targets[batch])
            optimiser.zero_grad()
            (loss + SPARSITY * wide.mean()).backward()
            optimiser.step()
            schedule.step()
        print(f"epoch {epoch + 1}: loss {loss.item():.3f}, {(wide > 0).float().mean():.0%} of units active", flush=True)

    def with_bias(layer: torch.nn.Linear, scale: float) -> Array:
        return torch.cat([layer.weight.T * scale, layer.bias[None]]).detach().contiguous().numpy()

    table = embeddings.weight.detach().numpy()
    scale = float(np.quantile(np.abs(table), 0.9999)) / 127
    rounded = np.clip(np.round(table / scale), -127, 127).astype(np.int8)
    return SoundModel(rounded, with_bias(hidden, scale), with_bias(output, 1.0), sounds)
