"""Writing the levels that `lookup` reads, one order at a time and a bucket of keys at a time."""

import math
import mmap
from collections.abc import Callable, Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from rescorer.errors import LimitError
from rescorer.kernels import Array, kernel
from rescorer.lm.building.quantization import fit_codebook, nearest_codes
from rescorer.lm.building.spool import Kept, Parcel, Spool, bucket_rows, gather_bucket, group_by_bucket
from rescorer.lm.layout import MAX_SLOTS, LevelSize, describe_levels, key_bits
from rescorer.lm.lookup import EXACT_BITS
from rescorer.lm.training_options import check_bits
from rescorer.threads import map_in_order

# The share of slots in use. Fuller tables are smaller and slower, and size is why a model is quantised.
_EXACT_LOAD, _QUANTIZED_LOAD = 0.7, 0.8
_SAMPLE = 1 << 20


class Entries(NamedTuple):
    """N-grams of one order: the slot of each one's suffix, its first word, and a log probability or back-off."""

    suffixes: Array
    words: Array
    values: Array


class _Sent(NamedTuple):
    parcel: Parcel
    order: Kept


class _Placed(NamedTuple):
    """A bucket in the order of its slots. The back-off of an n-gram that is no context is NaN."""

    slots: Kept
    tags: Kept
    values: Kept  # (log probability, back-off)


class Packer:
    """Give it the unigrams, then each higher order, and call `finish`. `bits` is the size of quantised values."""

    def __init__(self, order: int, bits: int | None, spool: Spool, threads: int | None) -> None:
        check_bits(bits)
        self._order, self._bits, self._spool, self._threads = order, bits or EXACT_BITS, spool, threads
        self._sizes: list[LevelSize] = []
        self._in_memory = int(min(spool.budget / 4, 1 << 62))
        self._cells = SpooledTemporaryFile(self._in_memory, dir=spool.folder)  # noqa: SIM115

    def add_unigrams(self, logprobs: Array, backoffs: Array) -> None:
        """A word that is no context has a back-off of NaN."""
        words, keep = len(logprobs), self._spool.keep
        values = np.stack((logprobs, backoffs), axis=1, dtype=np.float32)
        placed = _Placed(keep(np.arange(words, dtype=np.int32)), keep(np.zeros(words, np.int64)), keep(values))
        self._write(LevelSize(words, words, 1, 0, EXACT_BITS), [placed])

    def add_level(
        self, ngrams: int, batches: int, batch: Callable[[int], tuple[Entries, Entries]]
    ) -> Callable[[int], tuple[Array, Array]]:
        """Store `ngrams` distinct n-grams. `batch(i)` gives some of them, and the back-offs of some that are contexts.

        Returns a function that gives the slots of both kinds of entry for a batch.
        """
        homes = math.ceil((ngrams + 1) / (_EXACT_LOAD if self._bits == EXACT_BITS else _QUANTIZED_LOAD))
        if homes + ngrams // 16 > MAX_SLOTS:
            raise LimitError(f"{ngrams:,} n-grams of one order are too many; prune the rare ones")
        bits = key_bits(self._sizes[0].slots, self._sizes[-1].slots)
        span = -(-(1 << bits) // homes)
        level = describe_levels([*self._sizes, LevelSize(0, 0, span, 0, EXACT_BITS)], self._order)[0][-1]
        bucket_bits = min((ngrams // bucket_rows(ngrams)).bit_length(), bits)
        buckets, shift, keep = 1 << bucket_bits, bits - bucket_bits, self._spool.keep

        def send(entries: Entries) -> _Sent:
            keys = entries.suffixes.astype(np.int64) << level["word_bits"]
            keys |= entries.words
            keys *= level["multiplier"]
            keys &= level["key_mask"]
            values = entries.values.astype(np.float32, copy=False)
            parcel, order = group_by_bucket(self._spool, keys >> shift, buckets, keys, values)
            return _Sent(parcel, keep(order.astype(np.int32)))

        sent = list(map_in_order(lambda index: [send(part) for part in batch(index)], range(batches), self._threads))
        parcels = [[pair[kind].parcel for pair in sent] for kind in (0, 1)]
        counts = [np.array([np.diff(parcel.bounds) for parcel in kind]) for kind in parcels]
        orders = [[part.order for part in pair] for pair in sent]
        del sent

        def sort(bucket: int) -> tuple[Array, Array, Array, Array]:
            (keys, logprobs), (context_keys, backoffs) = (gather_bucket(kind, bucket) for kind in parcels)
            return _sort_bucket(keys, logprobs, context_keys, backoffs, shift)

        placed, replies, free, largest_tag = [], [], 0, 0
        for keys, values, *ranks in map_in_order(sort, range(buckets), self._threads):
            slots, free = _place(keys, span, free)
            largest_tag = max(largest_tag, int(keys.max(initial=0)))
            placed.append(_Placed(keep(slots), keep(keys), keep(values)))
            if len(self._sizes) + 1 < self._order:
                replies.append([keep(slots.take(rank)) for rank in ranks])
        parcels.clear()
        slot_count = max(free, ((1 << bits) - 1) // span + 1) + 1
        self._write(LevelSize(ngrams, slot_count, span, largest_tag.bit_length(), self._bits), placed)
        ends = [np.cumsum(count, axis=0) for count in counts]

        def returned(index: int, kind: int) -> Array:
            spans = zip(replies, ends[kind][index] - counts[kind][index], ends[kind][index], strict=True)
            grouped = np.concatenate([reply[kind].read(start, stop) for reply, start, stop in spans])
            slots = np.empty_like(grouped)
            slots[orders[index][kind].read()] = grouped
            return slots

        return lambda index: (returned(index, 0), returned(index, 1))

    def finish(self) -> tuple[Array, list[LevelSize]]:
        """The cells and the size of each level. Large cells stay in a temporary file, mapped."""
        with self._cells as cells:
            if cells.tell() <= self._in_memory:
                cells.seek(0)
                return np.frombuffer(cells.read(), np.uint8), self._sizes
            cells.flush()
            return np.frombuffer(mmap.mmap(cells.fileno(), 0, access=mmap.ACCESS_READ), np.uint8), self._sizes

    def _write(self, size: LevelSize, placed: list[_Placed]) -> None:
        self._sizes.append(size)
        levels, end = describe_levels(self._sizes, self._order)
        width, codebooks = int(levels[-1]["width"]), None
        if size.value_bits != EXACT_BITS:
            codebooks = list(_codebooks(placed, size))
            self._cells.write(np.stack(codebooks, axis=1).tobytes())

        def encode(bucket: _Placed) -> tuple[int, Array]:
            values = bucket.values.read()
            codes = values.view(np.uint32)
            if codebooks:
                codes = np.stack([nearest_codes(book, values[:, i]) for i, book in enumerate(codebooks)], axis=1)
            slots, tags = bucket.slots.read(), bucket.tags.read()
            return _pack_records(slots, tags, codes, values, size.tag_bits, size.value_bits, width)

        # Neighbouring buckets can share a 64-bit word, so the last one is held back.
        written, held = 0, np.zeros(1, np.uint64)
        for first, words in map_in_order(encode, (bucket for bucket in placed if len(bucket.slots)), self._threads):
            if first == written:
                words[0] |= held[0]
            else:
                self._cells.write(held.tobytes() + bytes(8 * (first - written - 1)))
            self._cells.write(words[:-1].data)
            written, held = first + len(words) - 1, words[-1:]
        self._cells.write(held.tobytes())
        self._cells.write(bytes(end - self._cells.tell()))


def _codebooks(placed: list[_Placed], size: LevelSize) -> Iterator[Array]:
    samples, impossible = [], np.zeros(2, bool)
    for bucket in placed:
        values = bucket.values.read()
        impossible |= np.isneginf(values).any(axis=0)
        samples.append(values[:: size.ngrams // _SAMPLE + 1].copy())
    for column, sample in enumerate(np.concatenate(samples).T):
        yield fit_codebook(sample, size.value_bits, bool(impossible[column]))


@kernel
def _sort_bucket(
    keys: Array, logprobs: Array, context_keys: Array, backoffs: Array, bits: int
) -> tuple[Array, Array, Array, Array]:
    """Keys that differ in their low `bits` in order, their values, and the rank of each key and each context key."""
    count, shift = len(keys), bits
    while shift > 0 and 1 << (bits - shift) < 2 * count:
        shift -= 1
    mask = (1 << (bits - shift)) - 1
    # The keys are spread evenly, so a counting sort by their leading bits leaves insertion little to do.
    starts = np.zeros(mask + 2, np.int32)
    for key in keys:
        starts[(key >> shift) & mask] += 1
    for group in range(mask + 1):
        starts[group + 1] += starts[group]
    ordered, origins = np.empty(count, np.int64), np.empty(count, np.int32)
    for origin in range(count):
        group = (keys[origin] >> shift) & mask
        starts[group] -= 1
        ordered[starts[group]], origins[starts[group]] = keys[origin], origin
    for rank in range(1, count):
        key, origin = ordered[rank], origins[rank]
        while rank > 0 and ordered[rank - 1] > key:
            ordered[rank], origins[rank] = ordered[rank - 1], origins[rank - 1]
            rank -= 1
        ordered[rank], origins[rank] = key, origin
    values, ranks = np.empty((count, 2), np.float32), np.empty(count, np.int32)
    for rank in range(count):
        values[rank, 0], values[rank, 1], ranks[origins[rank]] = logprobs[origins[rank]], np.nan, rank
    context_ranks = np.empty(len(context_keys), np.int32)
    for context in range(len(context_keys)):
        rank = starts[(context_keys[context] >> shift) & mask]
        while rank < count and ordered[rank] != context_keys[context]:
            rank += 1
        if rank == count:
            raise AssertionError("a context is not among the n-grams")
        values[rank, 1], context_ranks[context] = backoffs[context], rank
    return ordered, values, ranks, context_ranks


@kernel
def _place(keys: Array, span: int, free: int) -> tuple[Array, int]:
    """The slots of sorted keys, none before `free`, and the next free one. The keys become tags."""
    slots = np.empty(len(keys), np.int32)
    for rank in range(len(keys)):
        slot = max(free, int(np.int64(np.uint64(keys[rank]) // np.uint64(span))))
        slots[rank], keys[rank], free = slot, (slot + 1) * span - keys[rank], slot + 1
    return slots, free


@kernel
def _pack_records(
    slots: Array, tags: Array, codes: Array, values: Array, tag_bits: int, value_bits: int, width: int
) -> tuple[int, Array]:
    """The 64-bit words that hold some records, and the number of the first within the level."""
    first, last = slots[0] * width >> 6, ((slots[-1] + 1) * width - 1) >> 6
    words = np.zeros(last - first + 3, np.uint64)
    has_context = width > tag_bits + value_bits
    for rank in range(len(slots)):
        is_context = has_context and not np.isnan(values[rank, 1])
        context = (np.int64(codes[rank, 1]) << 1 | 1) * is_context
        bit = slots[rank] * width - 64 * first
        for field, size in ((tags[rank], tag_bits), (np.int64(codes[rank, 0]), value_bits), (context, 0)):
            words[bit >> 6] |= np.uint64(field << (bit & 63))
            words[(bit >> 6) + 1] |= np.uint64(field >> 1 >> (63 - (bit & 63)))
            bit += size
    return first, words[: last - first + 1]
