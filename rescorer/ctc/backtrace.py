"""From the trails that a search leaves to the N best texts and their words' frames."""

import heapq
from typing import NamedTuple

import numpy as np

from rescorer.ctc.frames import Frames
from rescorer.ctc.prefixes import SPACE
from rescorer.ctc.search import DETOUR, NO_STEP, Guide, Pieces, hash_after, score_of, search
from rescorer.kernels import Array, fixed_kernel, step
from rescorer.lattice.search import log_add

NEWLINE = 10
_TRIES_PER_TEXT = 4  # other alignments of a text already found use up tries


class DecodedTexts(NamedTuple):
    text: Array  # uint8: each text and a newline
    acoustic: Array  # float64 by text
    first_word: Array  # int64 by text: its first row in `frames`
    frames: Array  # int32 (words, 2): the first frame of each word, and one past its last


@fixed_kernel
def best_texts(frames: Frames, guide: Guide, count: int) -> DecodedTexts:
    """Up to `count` different texts within the pruning margin of the best, best first.

    Each is walked from its end. Every detour on the way starts another text, which shares what has been walked.
    """
    ends, trail = search(frames, guide)
    pieces, margin = guide.pieces, guide.pruning.margin
    # (negated score, step to walk from, acoustic score, the place in `walked` of what follows)
    waiting = [(0.0, 0, 0.0, 0)][:0]
    for end in ends:
        heapq.heappush(waiting, (-score_of(end), np.int64(end["trail"]), end["acoustic"] - end["penalty"], -1))  # type: ignore[misc]
    limit, walked = waiting[0][0] + margin, [(0, 0)][:0]
    hashes, openings = np.empty(count, np.int64), np.empty(count, np.int64)
    acoustic, found, size = np.empty(count), 0, 0
    for _ in range(count * _TRIES_PER_TEXT):
        if not waiting or found == count or waiting[0][0] > limit:
            break
        cost, at, score, following = heapq.heappop(waiting)
        while at != NO_STEP:
            taken = trail[at]
            if taken["label"] != DETOUR:
                walked.append((at, following))
                following = len(walked) - 1
            elif cost + taken["loss"] <= limit:
                detour = (cost + taken["loss"], np.int64(taken["frame"]), score + taken["acoustic"], following)
                heapq.heappush(waiting, detour)  # type: ignore[misc]
            at = np.int64(taken["parent"])  # type: ignore[assignment]
        hashed, length, place = 0, 1, following
        while place >= 0:
            at, place = walked[place]
            label = trail[at]["label"]
            length += pieces.written_at[label + 1] - pieces.written_at[label]
            hashed = hash_after(hashed, pieces, label)
        same = 0
        while same < found and hashes[same] != hashed & ~1:
            same += 1
        if same < found:
            acoustic[same] = log_add(acoustic[same], score)
        else:
            hashes[found], openings[found], acoustic[found] = hashed & ~1, following, score
            found, size = found + 1, size + length

    text, times = np.empty(size, np.uint8), np.empty((size // 2 + found, 2), np.int32)
    first_word, size, words = np.empty(found, np.int64), 0, 0
    for number in range(found):
        first_word[number], place, is_open = words, openings[number], False
        while place >= 0:
            at, place = walked[place]
            label, frame = trail[at]["label"], trail[at]["frame"]
            next_frame = trail[walked[place][0]]["frame"] if place >= 0 else len(frames.best)
            stop = _end_of_run(frames.scores, frame, next_frame, label, pieces)
            for byte in range(pieces.written_at[label], pieces.written_at[label + 1]):
                if pieces.written[byte] == SPACE:
                    is_open = False
                    continue
                if not is_open:
                    if words > first_word[number]:
                        text[size], size = SPACE, size + 1
                    times[words, 0] = frame
                    words, is_open = words + 1, True
                text[size], size = pieces.written[byte], size + 1
                times[words - 1, 1] = stop
        text[size], size = NEWLINE, size + 1
    return DecodedTexts(text[:size], acoustic[:found], first_word, times[:words])


@step
def _end_of_run(frames: Array, frame: int, following: int, label: int, pieces: Pieces) -> int:
    """One past the last frame in which a label goes on, before the next label's frame."""
    stop = frame + 1
    while stop < following and frames[stop, label] > frames[stop, pieces.blank]:
        stop += 1
    return stop
