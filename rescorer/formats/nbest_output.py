"""Ranked hypotheses as lines of output."""

from collections.abc import Sequence
from typing import Any

from rescorer.formats.output import line_end
from rescorer.formats.records import Record, json_line
from rescorer.rescoring.hypotheses import Hypothesis

OUTPUT_LAYOUTS = ("jsonl", "kaldi", "trn", "text")


def ranked_line(
    name: str, ranked: Sequence[Hypothesis], layout: str, record: Record | None = None, seconds: float | None = None
) -> str:
    """The result for one utterance; a `record` keeps its fields. Times are frames, unless given their `seconds`."""
    best = ranked[0].text if ranked else ""
    if layout != "jsonl":
        text, key = " ".join(best.split()), "_".join(name.split())
        return {"kaldi": f"{key} {text}", "trn": f"{text} ({key})", "text": text}[layout].strip() + "\n"
    added: dict[str, Any] = {"corrected": best, "ranked": [_fields(hypothesis) for hypothesis in ranked]}
    for word in ranked[0].words if ranked else ():
        fields: dict[str, Any] = {"text": word.text, "confidence": _rounded(word.confidence)}
        if word.start is not None and word.end is not None:
            times = (
                (word.start, word.end)
                if seconds is None
                else (round(word.start * seconds, 3), round(word.end * seconds, 3))
            )
            fields["start"], fields["end"] = times
        added["ranked"][0].setdefault("words", []).append(fields)
    if record is None:
        return json_line({"id": name, **added})
    return record.extended(added) + ("" if line_end(record.raw) else "\n")


def _fields(hypothesis: Hypothesis) -> dict[str, Any]:
    features = {name: _rounded(value) for name, value in hypothesis.features.items()}
    fields = {
        "text": hypothesis.text,
        "score": _rounded(hypothesis.score),
        "probability": _rounded(hypothesis.probability),
    }
    return fields | ({} if hypothesis.index is None else {"index": hypothesis.index}) | {"features": features}


def _rounded(value: float | None) -> float | None:
    """JSON has no infinity, so an impossible text's score is null."""
    return round(value, 4) + 0.0 if value is not None and abs(value) < float("inf") else None
