"""Prefix beam search (Hannun et al. 2014), with recombination.

Prefixes with equal futures are joined, and the worse stays on the trail as a detour. So the beam holds only what is
still in doubt, and the N best differ all along the utterance, not just near its end.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.ctc.frames import Frames, logprob
from rescorer.ctc.prefixes import (
    PREFIX,
    SPACE,
    SPACE_SKIPPED,
    Fusion,
    Language,
    add_code,
    begin_word,
    end_sentence,
    mix,
    most_ahead,
)
from rescorer.kernels import Array, inlined_step, kernel, step
from rescorer.lattice.search import log_add
from rescorer.text.trie import ABSENT

DETOUR, NO_STEP = -1, -1
MOST_LABELS = 24  # tried in one frame
_CLEAR = -0.1  # a label this likely leaves no doubt about its frame
_WORD_END_GAIN = 4.0  # how far, before weighting, context may lift a word above its estimate

# A label written in a frame, after the step `parent`. For a DETOUR, `frame` is the step at which the worse prefix
# ended, `loss` is how much worse it was, and `acoustic` is its acoustic score less the better one's.
STEP = np.dtype([("parent", "i4"), ("label", "i4"), ("frame", "i4"), ("loss", "f4"), ("acoustic", "f4")])


class Pieces(NamedTuple):
    """Label n writes `written[written_at[n]:written_at[n + 1]]`, which the language model reads as `read[...]`."""

    written: Array
    written_at: Array
    read: Array
    read_at: Array
    breaks: Array  # bool by label: whether it ends a word
    blank: int


class Pruning(NamedTuple):
    beam: int
    margin: float  # prefixes further below the best are dropped, and labels further below a frame's best


class Guide(NamedTuple):
    """All that a search is given but the frames."""

    pieces: Pieces
    language: Language
    fusion: Fusion
    pruning: Pruning


class _Frame(NamedTuple):
    number: int
    labels: Array  # int32: its first `tried` are those worth trying, likeliest first and without the blank
    tried: int


class _Scratch(NamedTuple):
    """Every entry is written before it is read."""

    beam: Array  # PREFIX
    grown: Array  # PREFIX: the beam's prefixes, and those that one more frame makes of them
    slots: Array  # int32: a hash table of places in `grown`


@kernel
def search(frames: Frames, guide: Guide) -> tuple[Array, Array]:
    """The prefixes that reach the end of the frames, and the steps that their trails refer to."""
    blank, margin = guide.pieces.blank, guide.pruning.margin
    beam = np.zeros(guide.pruning.beam, PREFIX)
    grown = np.empty(len(beam) * (MOST_LABELS + 1), PREFIX)
    scratch = _Scratch(beam, grown, np.empty(4 * len(grown), np.int32))
    labels, trail = np.empty(MOST_LABELS, np.int32), np.empty(4096 + 2 * len(grown), STEP)
    first = beam[0]
    begin_word(first, guide.fusion)
    first["label"], first["history"] = -np.inf, guide.fusion.history
    first["phrase"], first["last"], first["trail"] = ABSENT, blank, NO_STEP
    count, steps = 1, 0
    for number in range(len(frames.best)):
        if steps + 2 * len(grown) > len(trail):
            longer = np.empty(2 * len(trail), STEP)
            for index in range(steps):
                longer[index] = trail[index]
            trail = longer
        row, top = frames.scores[number], frames.best[number]
        is_silent = top == blank and frames.leads[number] > margin
        tried = 0 if is_silent else _likely_labels(row, blank, row[top] - margin, labels)
        if tried == 0:
            silence = logprob(frames, number, blank)
            for index in range(count):
                prefix = beam[index]
                prefix["acoustic"] = prefix["blank"] = prefix["acoustic"] + silence
                prefix["label"] = -np.inf
            continue
        size = _grow(frames, _Frame(number, labels, tried), scratch, count, guide)
        size, steps = _keep_near_best(grown, size, margin, trail, steps, number)
        if logprob(frames, number, top) > _CLEAR and size > 1:
            size, steps = _recombine(grown, size, scratch.slots, trail, steps)
        count = _keep_best(grown, size, beam)
    for index in range(count):
        end_sentence(beam[index], guide.language, guide.fusion)
    return beam[:count], trail[:steps]


@step
def score_of(prefix: Any) -> float:
    return prefix["acoustic"] + prefix["language"] + prefix["ahead"]  # type: ignore[no-any-return]


@step
def _bar_of(prefix: Any) -> float:
    """What others are pruned against. A term that may yet fail must not crowd out the words that were really said."""
    return score_of(prefix) - prefix["boost"]  # type: ignore[no-any-return]


@inlined_step
def hash_after(text: int, pieces: Pieces, label: int) -> int:
    """The hash of a text once a label is added. Its low bit says that a word is open, so spaces in a row count once."""
    for byte in range(pieces.written_at[label], pieces.written_at[label + 1]):
        text = text & ~1 if pieces.written[byte] == SPACE else mix(text, pieces.written[byte] << 8) | 1
    return text


@step
def _likely_labels(row: Array, blank: int, floor: float, labels: Array) -> int:
    """List the labels worth trying, likeliest first and without the blank, and return their number."""
    count = 0
    for label in range(len(row)):
        if row[label] < floor or label == blank or (count == len(labels) and row[label] <= row[labels[count - 1]]):
            continue
        count = min(count + 1, len(labels))
        place = count - 1
        while place > 0 and row[labels[place - 1]] < row[label]:
            labels[place] = labels[place - 1]
            place -= 1
        labels[place] = label
    return count


@step
def _clear_slots(slots: Array, entries: int) -> int:
    size = 2
    while size < 2 * entries:
        size *= 2
    for slot in range(size):
        slots[slot] = -1
    return size - 1


@step
def _slot_of(grown: Array, slots: Array, mask: int, text: int, last: int) -> int:
    slot = mix(text, last) & mask
    while slots[slot] >= 0 and (grown[slots[slot]]["text"] != text or grown[slots[slot]]["last"] != last):
        slot = (slot + 1) & mask
    return slot


@inlined_step
def _grow(frames: Frames, frame: _Frame, scratch: _Scratch, count: int, guide: Guide) -> int:
    """Fill `grown` with each prefix as it is and with each label added, summing the ways to the same prefix."""
    number, labels, tried = frame
    beam, grown, slots = scratch
    pieces, language, fusion, pruning = guide
    mask, best = _clear_slots(slots, count * (tried + 1)), -np.inf
    for index in range(count):
        grown[index] = beam[index]
        prefix = grown[index]
        prefix["blank"] = prefix["acoustic"] + logprob(frames, number, pieces.blank)
        prefix["label"] += logprob(frames, number, prefix["last"])
        prefix["largest"] = prefix["acoustic"] = max(prefix["blank"], prefix["label"])
        prefix["is_new"] = 0
        slots[_slot_of(grown, slots, mask, prefix["text"], prefix["last"])] = index
        best = max(best, _bar_of(prefix))
    size = count
    for place in range(tried):
        label = labels[place]
        heard = logprob(frames, number, label)
        gain = _WORD_END_GAIN * fusion.ngram if pieces.breaks[label] else 0.0
        letter = 0
        if pieces.read_at[label] < pieces.read_at[label + 1] and not pieces.breaks[label]:
            letter = pieces.read[pieces.read_at[label]]
        for index in range(count):
            source = beam[index]
            share = heard + (source["blank"] if source["last"] == label else source["acoustic"])
            needed = best - pruning.margin - share - source["language"]
            if not source["ahead"] + gain > needed:
                continue
            if letter and most_ahead(source, letter, language, fusion) < needed:
                continue
            text = hash_after(source["text"], pieces, label)
            slot = _slot_of(grown, slots, mask, text, label)
            if slots[slot] < 0:
                slots[slot] = size
                _lengthen(grown, size, source, label, guide)
                grown[size]["text"], grown[size]["blank"] = text, -np.inf
                grown[size]["label"] = grown[size]["largest"] = -np.inf
                size += 1
            elif share > grown[slots[slot]]["largest"] and _differ_in_gluing(grown[slots[slot]], source):
                # Whether a space was skipped depends on the alignment, and the likeliest one decides.
                known = grown[slots[slot]]
                in_blank, in_label = known["blank"], known["label"]
                _lengthen(grown, slots[slot], source, label, guide)
                known["text"], known["blank"], known["label"], known["largest"] = text, in_blank, in_label, -np.inf
            prefix = grown[slots[slot]]
            prefix["label"] = log_add(prefix["label"], share)
            if share > prefix["largest"]:
                prefix["largest"] = prefix["acoustic"] = share
                prefix["trail"], prefix["is_new"] = source["trail"], 1
                best = max(best, _bar_of(prefix))
    top = frames.best[number]
    if logprob(frames, number, top) > _CLEAR and pieces.breaks[top]:  # a clear space
        for index in range(size):
            prefix = grown[index]
            took_it = pieces.breaks[prefix["last"]] and prefix["label"] > prefix["blank"]
            if prefix["letters"] and not prefix["glue"] and not took_it:
                prefix["glue"] = SPACE_SKIPPED
    return size


@inlined_step
def _lengthen(grown: Array, place: int, source: Any, label: int, guide: Guide) -> None:
    grown[place] = source
    grown[place]["last"] = label
    for code in range(guide.pieces.read_at[label], guide.pieces.read_at[label + 1]):
        add_code(grown[place], guide.pieces.read[code], guide.language, guide.fusion)


@step
def _differ_in_gluing(prefix: Any, source: Any) -> bool:
    return bool(prefix["glue"] or source["glue"] or prefix["penalty"] != source["penalty"])


@step
def _keep_near_best(grown: Array, size: int, margin: float, trail: Array, steps: int, frame: int) -> tuple[int, int]:
    """Move the prefixes within `margin` of the best to the front, and put their new labels on the trail."""
    best, kept = -np.inf, 0
    for index in range(size):
        prefix = grown[index]
        prefix["acoustic"] = log_add(prefix["blank"], prefix["label"])
        best = max(best, _bar_of(prefix))
    for index in range(size):
        prefix = grown[index]
        if score_of(prefix) >= best - margin:
            if prefix["is_new"]:
                taken = trail[steps]
                taken["parent"], taken["label"], taken["frame"] = prefix["trail"], prefix["last"], frame
                prefix["trail"], steps = steps, steps + 1
            if kept < index:
                grown[kept] = prefix
            kept += 1
    return kept, steps


@step
def _recombine(grown: Array, size: int, slots: Array, trail: Array, steps: int) -> tuple[int, int]:
    mask, kept = _clear_slots(slots, size), 0
    for index in range(size):
        prefix = grown[index]
        slot = mix(prefix["history"], prefix["letters"]) & mask
        while slots[slot] >= 0 and not _same_future(prefix, grown[slots[slot]]):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], grown[kept] = kept, prefix
            kept += 1
            continue
        rival = grown[slots[slot]]
        better, worse = (rival, prefix) if score_of(rival) >= score_of(prefix) else (prefix, rival)
        detour = trail[steps]
        detour["parent"], detour["label"], detour["frame"] = better["trail"], DETOUR, worse["trail"]
        detour["loss"] = score_of(better) - score_of(worse)
        detour["acoustic"] = worse["acoustic"] - worse["penalty"] - better["acoustic"] + better["penalty"]
        better["trail"], steps = steps, steps + 1
        grown[slots[slot]] = better
    return kept, steps


@step
def _same_future(one: Any, other: Any) -> bool:
    return bool(
        one["history"] == other["history"]
        and one["letters"] == other["letters"]
        and one["last"] == other["last"]
        and one["phrase"] == other["phrase"]
        and one["glue"] == other["glue"]
        and one["character"] == other["character"]
    )


@step
def _keep_best(grown: Array, size: int, beam: Array) -> int:
    """Copy the best to the beam. Bisecting for the cut is quicker than sorting."""
    low, high = np.inf, -np.inf
    for index in range(size):
        low, high = min(low, score_of(grown[index])), max(high, score_of(grown[index]))
    above = size
    while above > len(beam) and high - low > 1e-4:
        middle, count = (low + high) / 2, 0
        for index in range(size):
            count += score_of(grown[index]) >= middle
        if count >= len(beam):
            low, above = middle, count
        else:
            high = middle
    spare, kept = above - len(beam), 0
    for index in range(size):
        score = score_of(grown[index])
        if low <= score <= high and spare > 0:
            spare -= 1
        elif score >= low:
            beam[kept] = grown[index]
            kept += 1
    return kept
