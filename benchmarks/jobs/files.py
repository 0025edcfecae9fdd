"""Sentences as the files of other tools."""

import html
import json
from collections.abc import Callable
from typing import Any


def _cues(texts: list[str], form: str) -> str:
    """`form` is filled in for each text, which lasts a second."""
    clock = [f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}" for second in range(len(texts) + 1)]
    return "".join(form.format(n=n, start=clock[n], end=clock[n + 1], text=text) for n, text in enumerate(texts))


def srt(texts: list[str]) -> str:
    return _cues(texts, "{n}\n{start},000 --> {end},000\n{text}\n\n")


def _rolling(texts: list[str]) -> str:
    lines = [html.escape(text, quote=False) for text in texts]
    timed = ("".join(f"<00:00:01.000><c> {word}</c>" for word in line.split()) for line in lines)
    pairs = [f"{above}\n{line}" for above, line in zip([" ", *lines], timed, strict=False)]
    return "WEBVTT\n\n" + _cues(pairs, "{start}.000 --> {end}.000\n{text}\n\n")


def _ttml(texts: list[str]) -> str:
    cues = _cues(list(map(html.escape, texts)), '<p begin="{start}" end="{end}"><span>{text}</span></p>\n')
    return f'<tt xmlns="http://www.w3.org/ns/ttml"><body><div>\n{cues}</div></body></tt>'


def _aws(texts: list[str]) -> str:
    items = [
        {
            "id": n,
            "start_time": f"{n}.0",
            "end_time": f"{n}.5",
            "alternatives": [{"confidence": "0.9", "content": word}],
        }
        for n, word in enumerate(" ".join(texts).split())
    ]
    segments = [{"transcript": text} for text in texts]
    results = {"transcripts": [{"transcript": " ".join(texts)}], "items": items, "audio_segments": segments}
    return json.dumps({"results": results})


def _deepgram(texts: list[str]) -> str:
    """With utterances and paragraphs, which makes six copies of each word."""

    def said(text: str) -> dict[str, Any]:
        timed = {"start": 0.0, "end": 0.5, "confidence": 0.9, "speaker": 0}
        return {"transcript": text, "words": [{"word": w.lower(), **timed, "punctuated_word": w} for w in text.split()]}

    paragraphs = {
        "transcript": "".join(f"\nSpeaker 0: {text}\n" for text in texts),
        "paragraphs": [{"sentences": [{"text": text}]} for text in texts],
    }
    channel = {"alternatives": [{**said(" ".join(texts)), "paragraphs": paragraphs}]}
    return json.dumps({"results": {"channels": [channel], "utterances": list(map(said, texts))}})


def _whisper(texts: list[str]) -> str:
    timed = [[{"word": f" {word}", "start": 0.0, "end": 0.5, "probability": 0.9} for word in t.split()] for t in texts]
    segments = [{"text": f" {text}", "words": words} for text, words in zip(texts, timed, strict=True)]
    return json.dumps({"text": " ".join(texts), "segments": segments})


FILES: dict[str, Callable[[list[str]], str]] = {
    "txt": " ".join,
    "csv": lambda texts: (
        "id,text\n" + "".join('{},"{}"\n'.format(n, t.replace('"', '""')) for n, t in enumerate(texts))
    ),
    "srt": srt,
    "ctm": lambda texts: "".join(
        f"r A {n / 2:.2f} 0.50 {word} 0.9\n" for n, word in enumerate(" ".join(texts).split())
    ),
    "json": _whisper,
    "aws.json": _aws,
    "deepgram.json": _deepgram,
    "vtt": _rolling,
    "ttml": _ttml,
    "ass": lambda texts: "[Script Info]\n" + _cues(texts, "Dialogue: 0,{start}.00,{end}.00,Default,,0,0,0,,{text}\n"),
    "lrc": lambda texts: "".join(f"[{n // 60:02}:{n % 60:02}.00]{text}\n" for n, text in enumerate(texts)),
}
