"""N-best lists as Moses, Kaldi and ESPnet write them. Each reader yields an utterance's id and its hypotheses."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

from rescorer.errors import InputError
from rescorer.files import read_lines
from rescorer.formats.kaldi import parse_table, word_for
from rescorer.formats.slf import USUAL_ACOUSTIC_SCALE
from rescorer.weights import as_score

NbestLists: TypeAlias = Iterator[tuple[str, list[dict[str, Any]]]]

COST_FILES = ("ac_cost", "lm_cost")
KALDI_KEY = re.compile(r"(\S+)-(\d{1,9})")
_SEGMENT_MARK = re.compile(r"\|\d+-\d+\|")
_MOSES_ESCAPE = re.compile(r"&(amp|lt|gt|apos|quot|#124|#91|#93);")
_MOSES_CLITIC = re.compile(r"(?<=\w) (?=&apos;(s|t|d|m|re|ve|ll)\b)", re.IGNORECASE)  # as in "don &apos;t"
_TENSOR = re.compile(r"tensor\(([^,)]*).*\)")


def parse_moses(lines: Iterable[str], source: str) -> NbestLists:
    """Lines of `id ||| text ||| features ||| total`. A label with several values gives `lm_1`, `lm_2` and so on."""
    entries = (_moses_entry(line, source, number) for number, line in enumerate(lines, 1) if line.strip())
    done = set()
    for name, group in groupby(entries, key=lambda entry: entry[0]):
        _, numbers, hypotheses = zip(*group, strict=True)
        if name in done:
            raise InputError.at(source, numbers[0], f"the lines of sentence {name} are not together; sort the file")
        done.add(name)
        yield name, list(hypotheses)


def _moses_entry(line: str, source: str, number: int) -> tuple[str, int, dict[str, Any]]:
    parts = [part.strip() for part in line.split("|||")]
    try:
        if len(parts) < 4 or len(parts[0].split()) != 1:
            raise InputError("expected `id ||| text ||| features ||| total`")
        labelled: dict[str, list[float]] = {}
        label = "feature"
        for token in parts[2].split():
            if token.endswith((":", "=")):
                label = token[:-1]
            else:
                name, _, value = token.rpartition("=")  # a sparse feature is written name=value
                labelled.setdefault(name or label, []).append(as_score(value, f"feature {name or label!r}"))
        features = {
            name if len(values) == 1 else f"{name}_{place}": value
            for name, values in labelled.items()
            for place, value in enumerate(values, 1)
        }
        text = " ".join(word for word in parts[1].split() if not _SEGMENT_MARK.fullmatch(word))
        text = _MOSES_ESCAPE.sub(lambda escape: html.unescape(escape[0]), _MOSES_CLITIC.sub("", text))
        return parts[0], number, {"text": text, "score": as_score(parts[3], "the total"), "features": features}
    except InputError as error:
        raise InputError.at(source, number, str(error)) from None


def parse_kaldi_nbest(
    lines: Iterable[str],
    source: str,
    cost_folder: Path | None = None,
    symbols: Mapping[str, str] | None = None,
    acoustic_scale: float | None = None,
) -> NbestLists:
    """Lines of `utterance-rank words`, as from `nbest-to-linear`, with `ac_cost` and `lm_cost` in `cost_folder`."""
    texts = parse_table(lines, source)
    acoustic, graph = (cost_folder and _scores(cost_folder / name, texts, source) for name in COST_FILES)
    scale = USUAL_ACOUSTIC_SCALE if acoustic_scale is None else acoustic_scale
    if not "".join(word for _, text in texts.values() for word in text.split()).isdecimal():
        symbols = None
    elif symbols is None:
        raise InputError.at(source, None, "the words are numbers; give the symbol table with --words")
    lists: dict[str, dict[int, dict[str, Any]]] = {}
    for key, (line, text) in texts.items():
        try:
            if not (match := KALDI_KEY.fullmatch(key)):
                raise InputError(f"expected a key that ends in a rank, such as utt7-1, not {key[:40]!r}")
            words = text.split() if symbols is None else [word_for(label, symbols) for label in text.split()]
            hypothesis: dict[str, Any] = {"text": " ".join(filter(None, words))}
            if lists.setdefault(match[1], {}).setdefault(int(match[2]), hypothesis) is not hypothesis:
                raise InputError(f"{match[1]} has two hypotheses of rank {int(match[2])}")
        except InputError as error:
            raise InputError.at(source, line, str(error)) from None
        if acoustic or graph:
            hypothesis["score"] = -(scale * acoustic[key] if acoustic else 0.0) - (graph[key] if graph else 0.0)
        if graph:
            hypothesis["features"] = {"old_lm": -graph[key]}
    for name, ranked in lists.items():
        yield name, [ranked[rank] for rank in sorted(ranked)]


def espnet_folders(folder: Path) -> list[Path]:
    """The `1best_recog`, `2best_recog`... of a decoding folder or of its parallel jobs, by rank."""
    found = [path for depth in ("", "output.*/", "logdir/output.*/") for path in folder.glob(f"{depth}*best_recog")]
    ranks = {path: path.name.removesuffix("best_recog") for path in sorted(found)}
    return sorted((path for path, rank in ranks.items() if rank.isdecimal()), key=lambda path: int(ranks[path]))


def read_espnet(folder: Path, encoding: str = "utf-8") -> NbestLists:
    """An utterance may be missing from the later ranks."""
    lists: dict[str, list[dict[str, Any]]] = {}
    for ranked in espnet_folders(folder):
        source = str(ranked / "text")
        texts = parse_table(read_lines(source, encoding), source)
        scores = _scores(ranked / "score", texts, source)
        for name, (_, text) in texts.items():
            lists.setdefault(name, []).append({"text": text, "score": scores[name]} if scores else {"text": text})
    yield from lists.items()


def _scores(path: Path, texts: Mapping[str, tuple[int, str]], text_source: str) -> dict[str, float] | None:
    """A number for each key of `texts`, or None if there is no such file."""
    if not path.exists() and not (path := path.with_name(f"{path.name}.gz")).exists():
        return None
    scores = {}
    for key, (line, value) in parse_table(read_lines(path), str(path)).items():
        try:
            if key not in texts:
                raise InputError(f"{key!r} is not in {text_source}")
            scores[key] = as_score(_TENSOR.sub(r"\1", value))
        except InputError as error:
            raise InputError.at(path, line, str(error)) from None
    for key, (line, _) in texts.items():
        if key not in scores:
            raise InputError.at(text_source, line, f"{key!r} is not in {path}")
    return scores
