"""Each recogniser's JSON, made from timed words, after the fields that its maker's SDK or manual gives.

A recording is a list of turns, and a turn a list of `Word`s. Expected results are made the same way as the input.
"""

from typing import NamedTuple


class Word(NamedTuple):
    text: str
    start: float
    end: float
    sure: float = 0.75

    @property
    def bare(self):
        return self.text.rstrip(".,")

    @property
    def mark(self):
        return self.text[len(self.bare) :]


def said(words):
    return " ".join(word.text for word in words)


def lexical(words):
    return " ".join(word.bare.lower() for word in words)


def flat(turns):
    return [word for turn in turns for word in turn]


def named(turns):
    """An entity: all of the last turn but its first word."""
    return said(turns[-1][1:]).rstrip(".")


def ms(seconds):
    return round(1000 * seconds)


def aws(turns):
    def times(first, last):
        return {"start_time": f"{first.start:.2f}", "end_time": f"{last.end:.2f}"}

    items, segments, labels, rivals = [], [], [], []
    for number, turn in enumerate(turns):
        speaker, first = {"speaker_label": f"spk_{number}"}, len(items)
        for word in turn:
            best = {"confidence": str(word.sure), "content": word.bare}
            items.append({"id": len(items), "type": "pronunciation", "alternatives": [best], **times(word, word)})
            if word.mark:
                mark = {"confidence": "0.0", "content": word.mark}
                items.append({"id": len(items), "type": "punctuation", "alternatives": [mark]})
        segments.append({"id": number, "transcript": said(turn), **speaker, "items": list(range(first, len(items)))})
        labels.append({**speaker, "items": [{**speaker, **times(word, word)} for word in turn]})
        readings = ([Word(opening, 0, 0), *turn][not opening :] for opening in ("", "Oh"))
        entries = (
            {"transcript": said(words), "items": [{"content": word.text, **times(word, word)} for word in words]}
            for words in readings
        )
        rivals.append({"alternatives": list(entries)})
    results = {"items": items, "audio_segments": segments, "speaker_labels": {"segments": labels}, "segments": rivals}
    return {"jobName": "teh job", "results": {"transcripts": [{"transcript": said(flat(turns))}], **results}}


def deepgram(turns):
    def listed(words, speaker):
        return [
            {"word": w.bare.lower(), "start": w.start, "end": w.end, "confidence": w.sure, "speaker": speaker}
            | {"punctuated_word": w.text}
            for w in words
        ]

    paragraphs = {
        "transcript": "".join(f"\nSpeaker {number}: {said(turn)}\n" for number, turn in enumerate(turns)),
        "paragraphs": [{"sentences": [{"text": said(turn)}], "num_words": len(turn)} for turn in turns],
    }
    words = [entry for number, turn in enumerate(turns) for entry in listed(turn, number)]
    entity = {"value": named(turns), "start_word": len(words) - len(turns[-1]) + 1, "end_word": len(words)}
    best = {"transcript": said(flat(turns)), "words": words, "paragraphs": paragraphs, "entities": [entity]}
    utterances = [{"transcript": said(turn), "words": listed(turn, number)} for number, turn in enumerate(turns)]
    feeling = {"text": said(turns[0]), "start_word": 0, "end_word": len(turns[0]) - 1}
    results = {"channels": [{"alternatives": [best]}], "utterances": utterances, "sentiments": {"segments": [feeling]}}
    return {"metadata": {"channels": 1}, "results": results}


def azure_batch(turns):
    def forms(words):
        return {"lexical": lexical(words), "itn": lexical(words), "maskedITN": lexical(words), "display": said(words)}

    def times(word):
        length = word.end - word.start
        ticks = {"offsetInTicks": word.start * 1e7, "durationInTicks": length * 1e7}
        return {"offset": f"PT{word.start:g}S", "duration": f"PT{length:g}S", **ticks}

    def phrase(number, turn):
        words = [{"word": word.bare.lower(), **times(word), "confidence": word.sure} for word in turn]
        shown = [{"displayText": word.text, **times(word)} for word in turn]
        return {"speaker": number, "nBest": [{**forms(turn), "words": words, "displayWords": shown}, forms(turn)]}

    phrases = [phrase(*pair) for pair in enumerate(turns)]
    return {"combinedRecognizedPhrases": [{"channel": 0, **forms(flat(turns))}], "recognizedPhrases": phrases}


def azure_fast(turns):
    def word(w):
        return {"text": w.text, "offsetMilliseconds": ms(w.start), "durationMilliseconds": ms(w.end - w.start)}

    phrases = [{"speaker": n, "text": said(turn), "words": list(map(word, turn))} for n, turn in enumerate(turns)]
    return {"combinedPhrases": [{"text": said(flat(turns))}], "phrases": phrases}


def azure_real_time(turns):
    words = flat(turns)
    timed = [
        {"Word": w.bare.lower(), "Offset": ms(w.start) * 10_000, "Duration": ms(w.end - w.start) * 10_000}
        for w in words
    ]
    best = {"Lexical": lexical(words), "ITN": lexical(words), "Display": said(words), "Words": timed}
    return {"RecognitionStatus": "Success", "DisplayText": said(words), "NBest": [best]}


def google(turns):
    """With diarisation, a last result has all the words again."""

    def time(seconds):
        return {"seconds": str(int(seconds))} | ({"nanos": round(seconds % 1 * 1e9)} if seconds % 1 else {})

    def word(w):
        return {"startTime": time(w.start), "endTime": time(w.end), "word": w.text, "confidence": w.sure}

    results = [{"transcript": " " * bool(n) + said(t), "words": list(map(word, t))} for n, t in enumerate(turns)]
    results.append({"words": [{**word(w), "speakerTag": n + 1} for n, turn in enumerate(turns) for w in turn]})
    return {"results": [{"alternatives": [best]} for best in results]}


def google_batch(turns):
    def best(turn):
        words = [{"startOffset": f"{w.start:.3f}s", "endOffset": f"{w.end:.3f}s", "word": w.text} for w in turn]
        return {"alternatives": [{"transcript": said(turn), "words": words}]}

    return {"results": {"gs://teh/a.wav": {"inlineResult": {"transcript": {"results": list(map(best, turns))}}}}}


def assemblyai(turns):
    def listed(number):
        return [
            {"text": w.text, "start": ms(w.start), "end": ms(w.end), "confidence": w.sure, "speaker": "AB"[number % 2]}
            for w in turns[number]
        ]

    return {
        "audio_url": "teh.wav",
        "text": said(flat(turns)),
        "words": [entry for number in range(len(turns)) for entry in listed(number)],
        "utterances": [{"text": said(turn), "words": listed(number)} for number, turn in enumerate(turns)],
        "entities": [{"text": named(turns)}],
        "content_safety_labels": {"results": [{"text": said(turns[0])}]},
    }


def speechmatics(turns):
    def result(kind, content, start, end, sure, speaker):
        best = {"content": content, "confidence": sure, "speaker": f"S{speaker}"}
        return {"type": kind, "start_time": start, "end_time": end, "alternatives": [best]}

    results = []
    for number, turn in enumerate(turns):
        for word in turn:
            results.append(result("word", word.bare, word.start, word.end, word.sure, number))
            results += [result("punctuation", word.mark, word.end, word.end, 1.0, number)] if word.mark else []
    return {"format": "2.9", "results": results}


def speechmatics_1(turns):
    def entry(name, start, end):
        return {"duration": f"{end - start:.2f}", "name": name, "time": f"{start:.2f}"}

    words = [entry(w.text, w.start, w.end) | {"confidence": str(w.sure)} for w in flat(turns)]
    return {"speakers": [entry(f"F{n}", turn[0].start, 99) for n, turn in enumerate(turns)], "words": words}


def ibm(turns):
    def best(turn):
        times, sure = [[w.bare, w.start, w.end] for w in turn], [[w.bare, w.sure] for w in turn]
        return {"transcript": "".join(f"{w.bare} " for w in turn), "timestamps": times, "word_confidence": sure}

    labels = [{"from": w.start, "to": w.end, "speaker": n} for n, turn in enumerate(turns) for w in turn]
    return {"results": [{"final": True, "alternatives": [best(turn)]} for turn in turns], "speaker_labels": labels}


def rev(turns):
    def elements(turn):
        for word in turn:
            yield from [{"type": "punct", "value": " "}] if word is not turn[0] else []
            yield {"type": "text", "value": word.bare, "ts": word.start, "end_ts": word.end, "confidence": word.sure}
            yield from [{"type": "punct", "value": word.mark}] if word.mark else []

    return {"monologues": [{"speaker": number, "elements": list(elements(turn))} for number, turn in enumerate(turns)]}


def elevenlabs(turns):
    entries = []
    for number, turn in enumerate(turns):
        for word in turn:
            common = {"speaker_id": f"speaker_{number}", "start": word.start}
            for before in entries[-1:]:
                times = {"start": before["end"], "end": before["end"]}
                entries.append({"text": " ", "type": "spacing", "speaker_id": before["speaker_id"], **times})
            letters = [{"text": letter} for letter in word.text]
            entries.append({"text": word.text, "type": "word", **common, "end": word.end, "logprob": word.sure - 1})
            entries[-1]["characters"] = letters
    text, end = said(flat(turns)), len(said(flat(turns)).rstrip("."))
    entity = {"text": named(turns), "start_char": end - len(named(turns)), "end_char": end}
    return {"language_code": "eng", "text": text, "words": entries, "entities": [entity]}


def vosk(turns):
    def utterance(turn):
        words = [{"conf": w.sure, "end": w.end, "start": w.start, "word": w.bare} for w in turn]
        return {"result": words, "text": " ".join(word.bare for word in turn)}

    return [*map(utterance, turns), {"text": ""}]


def nemo(turns):
    def word(w):
        return {"word": w.text, "start_offset": ms(w.start), "end_offset": ms(w.end), "start": w.start, "end": w.end}

    words, segments = list(map(word, flat(turns))), [{"segment": said(turn)} for turn in turns]
    heard = {"pred_text": said(flat(turns)), "word": words, "segment": segments}
    return {"audio_filepath": "a.wav", "text": "Take teh graph ana, as the reference has it", **heard}


def youtube(turns):
    def segs(turn):
        later = ({"utf8": f" {w.text}", "tOffsetMs": ms(w.start - turn[0].start)} for w in turn[1:])
        return [{"utf8": turn[0].text}, *later]

    lines = ({"tStartMs": ms(turn[0].start), "segs": segs(turn)} for turn in turns)
    return {"wireMagic": "pb3", "events": [one for line in lines for one in (line, {"segs": [{"utf8": "\n"}]})]}


def whisperx(turns):
    def listed(words):
        return [{"word": w.text, "start": w.start, "end": w.end, "score": w.sure} for w in words]

    def segment(number, turn):
        return {
            "text": said(turn),
            "words": listed(turn),
            "chars": [{"char": c} for c in said(turn)],
            "speaker": number,
        }

    return {"segments": [segment(*pair) for pair in enumerate(turns)], "word_segments": listed(flat(turns))}


def transformers(turns):
    chunks = [{"text": f" {word.text}", "timestamp": [word.start, word.end]} for word in flat(turns)]
    return {"text": f" {said(flat(turns))}", "chunks": chunks}


def _cpp(words, tokens=None):
    start, end = ms(words[0].start), ms(words[-1].end)
    faces = {"from": f"00:00:{start // 1000:02},{start % 1000:03}", "to": f"00:00:{end // 1000:02},{end % 1000:03}"}
    timed = {"timestamps": faces, "offsets": {"from": start, "to": end}, "text": f" {said(words)}"}
    if tokens is None:
        return {**timed, "p": words[0].sure}
    return {**timed, "tokens": [_cpp([word]) for word in tokens]}


def whisper_cpp(turns):
    segments = [_cpp([Word(said(turn), 0, 30)], turn) for turn in turns]
    segments[0]["tokens"].insert(0, {"text": "[_BEG_]"})
    return {"transcription": segments}


def whisper_cpp_by_word(turns):
    return {"transcription": [_cpp([word], [word]) for word in flat(turns)]}


def unknown_service(turns):
    """Nothing describes its copies."""
    words = [{"token": word.text, "start": word.start, "end": word.end} for word in flat(turns)]
    return {
        "text": said(flat(turns)),
        "timeline": words,
        "plain": lexical(flat(turns)),
        "turns": list(map(said, turns)),
    }


RECOGNISERS = [
    *(aws, deepgram, azure_batch, azure_fast, azure_real_time, google, google_batch, assemblyai, speechmatics),
    *(speechmatics_1, ibm, rev, elevenlabs, vosk, nemo, youtube, whisperx, transformers, whisper_cpp),
    *(whisper_cpp_by_word, unknown_service),
]
