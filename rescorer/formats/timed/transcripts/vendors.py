"""Where each recogniser keeps its words, their times and the copies of its text."""

from typing import Any

from rescorer.formats.timed.transcripts.clocks import MILLISECONDS, TICKS, Clock
from rescorer.formats.timed.transcripts.layouts import Copy, Layout, Numbering
from rescorer.formats.timed.transcripts.long_arrays import ARRAYS
from rescorer.formats.timed.transcripts.paths import find, path_of

_START_END = Clock("start", "end")
_START_END_TIME = Clock("start_time", "end_time")
_AZURE_CLOCKS = (
    Clock("offsetMilliseconds", duration="durationMilliseconds", unit=MILLISECONDS),
    Clock("offsetInTicks", duration="durationInTicks", unit=TICKS),
    Clock("offset", duration="duration"),
)
_AZURE_FORMS = ("display", "lexical", "itn", "maskedITN")
_DEEPGRAM = "results.channels.*.alternatives.#"
_DEEPGRAM_STRETCHES = (
    *(f"results.channels.0.alternatives.0.{name}.*" for name in ("entities", "summaries", "topics")),
    *(f"results.{name}.segments.*" for name in ("topics", "intents", "sentiments")),
)


def _whisper(name: str, segments: str) -> Layout:
    inner = (
        Copy("words.*", "word|text", "words"),
        Copy("tokens.*", "text", "words"),
        Copy("chars.*", "char", "letters"),
    )
    return Layout(
        name,
        segments,
        (
            Copy(f"{segments}.*", "text", "segments"),
            Copy("", "text"),
            *(copy.under(f"{segments}.*") for copy in inner),
            Copy("words.*", "word|text", "words"),
            Copy("word_segments.*", "word|text", "words"),
        ),
        clocks=(
            _START_END,
            Clock("start", duration="duration"),
            Clock("timestamp.0", "timestamp.1"),
            Clock("offsets.from", "offsets.to", unit=MILLISECONDS),
            Clock("timestamps.from", "timestamps.to"),
        ),
        confidence="probability|confidence|score|p",
        parts=inner,
    )


VENDORS = (
    Layout(
        "AWS Transcribe",
        "results.transcripts",
        (
            Copy("results.transcripts.*", "transcript"),
            Copy("results.items.*", "alternatives.#.content", "words"),
            Copy("results.audio_segments.*", "transcript"),
            Copy("results.channel_labels.channels.*.items.*", "alternatives.#.content", "words"),
            Copy("results.segments.*.alternatives.#", "transcript"),
            Copy("results.segments.*.alternatives.#.items.*", "content", "words"),
        ),
        clocks=(_START_END_TIME,),
        confidence="alternatives.#.confidence|confidence",
        speaker="speaker_label|channel_label",
        turns="results.speaker_labels.segments.*.items.*",
        numbering=Numbering(
            words="results.items",
            ids=("results.items", "results.channel_labels.channels.*.items"),
            id_lists=("results.audio_segments.*.items",),
        ),
    ),
    Layout(
        "Deepgram",
        "results.channels",
        (
            Copy(_DEEPGRAM, "transcript"),
            Copy(f"{_DEEPGRAM}.words.*", "punctuated_word|word", "words"),
            Copy(f"{_DEEPGRAM}.paragraphs", "transcript"),
            Copy(f"{_DEEPGRAM}.paragraphs.paragraphs.*.sentences.*", "text"),
            Copy(f"{_DEEPGRAM}.entities.*", "value", "excerpts"),
            Copy(f"{_DEEPGRAM}.entities.*", "raw_value", "excerpts"),
            Copy("results.channels.*.search.*.hits.*", "snippet", "excerpts"),
            Copy("results.utterances.*", "transcript"),
            Copy("results.utterances.*.words.*", "punctuated_word|word", "words"),
            Copy("results.paragraphs", "transcript"),
            Copy("results.paragraphs.paragraphs.*.sentences.*", "text"),
        ),
        bare_word="word",
        not_copies="query",
        numbering=Numbering(
            words="results.channels.0.alternatives.0.words",
            firsts=tuple(f"{path}.start_word" for path in _DEEPGRAM_STRETCHES),
            stops=tuple(f"{path}.end_word" for path in _DEEPGRAM_STRETCHES if "segments" not in path),
            lasts=tuple(f"{path}.end_word" for path in _DEEPGRAM_STRETCHES if "segments" in path),
            counts=("results.channels.0.alternatives.0.paragraphs.paragraphs.*.num_words",),
        ),
    ),
    Layout(
        "Azure batch",
        "recognizedPhrases",
        (
            *(Copy("recognizedPhrases.*.nBest.#", form) for form in _AZURE_FORMS),
            *(Copy("combinedRecognizedPhrases.*", form) for form in _AZURE_FORMS),
            Copy("recognizedPhrases.*.nBest.#.words.*", "word", "words"),
            Copy("recognizedPhrases.*.nBest.#.displayWords.*", "displayText", "words"),
        ),
        clocks=_AZURE_CLOCKS,
        speaker="speaker|channel",
    ),
    Layout(
        "Azure fast",
        "combinedPhrases",
        (Copy("phrases.*", "text"), Copy("combinedPhrases.*", "text"), Copy("phrases.*.words.*", "text", "words")),
        clocks=_AZURE_CLOCKS,
        speaker="speaker|channel",
    ),
    Layout(
        "Azure real-time",
        "RecognitionStatus",
        (
            *(Copy("NBest.#", form) for form in ("Display", "Lexical", "ITN", "MaskedITN")),
            Copy("", "DisplayText"),
            Copy("NBest.#.Words.*", "Word", "words"),
            Copy("NBest.#.DisplayWords.*", "Word", "words"),
        ),
        clocks=(Clock("Offset", duration="Duration", unit=TICKS),),
        confidence="Confidence",
    ),
    Layout(
        "Speechmatics",
        "results.*.alternatives.0.content|metadata.transcription_config",
        (Copy("results.*", "alternatives.#.content", "words"),),
        clocks=(_START_END_TIME,),
        confidence="alternatives.#.confidence",
        speaker="alternatives.0.speaker|channel",
        frozen="spoken_form",
        not_copies="translations|additional_vocab",
    ),
    Layout(
        "Speechmatics 1",
        "words.0.name",
        (Copy("words.*", "name", "words"),),
        clocks=(Clock("time", duration="duration"),),
        turns="speakers.*",
    ),
    Layout(
        "IBM Watson",
        "results.0.final",
        (
            Copy("results.*.alternatives.#", "transcript"),
            Copy("results.*.alternatives.#.timestamps.*", "0", "words"),
            Copy("results.*.alternatives.#.word_confidence.*", "0", "words", confidence="1"),
            Copy("results.*.word_alternatives.*", "alternatives.#.word", "words", "alternatives.#.confidence"),
        ),
        clocks=(Clock("1", "2"), _START_END_TIME, Clock("from", "to")),
        turns="speaker_labels.*",
        not_copies="keywords_result",
    ),
    Layout(
        "Google",
        "results.*.alternatives",
        (Copy("results.*.alternatives.#", "transcript"), Copy("results.*.alternatives.#.words.*", "word", "words")),
        clocks=(
            Clock("startTime", "endTime"),
            Clock("startOffset", "endOffset"),
            _START_END_TIME,
            Clock("start_offset", "end_offset"),
        ),
        speaker="speakerLabel|speakerTag|speaker_label|speaker_tag|channelTag|channel_tag",
    ),
    Layout(
        "Rev",
        "monologues",
        (Copy("monologues.*.elements.*", "value", "words"),),
        clocks=(Clock("ts", "end_ts"), Clock("timestamp", "end_timestamp")),
    ),
    Layout(
        "YouTube",
        "wireMagic|events.*.segs",
        (Copy("events.*.segs.*", "utf8", "words"),),
        clocks=(Clock("tOffsetMs", unit=MILLISECONDS),),
    ),
    Layout(
        "ElevenLabs",
        "words.0.logprob|words.0.speaker_id|words.0.type",
        (Copy("", "text"), Copy("words.*", "text|word", "words"), Copy("entities.*", "text", "excerpts")),
        confidence="logprob",
        speaker="speaker_id",
        parts=(Copy("characters.*", "text", "letters"),),
        numbering=Numbering(characters=("entities.*.start_char", "entities.*.end_char")),
    ),
    Layout(
        "AssemblyAI",
        "audio_url|acoustic_model|utterances.0.words.0.text|sentences.0.words.0.text|paragraphs.0.words.0.text",
        (
            Copy("", "text"),
            Copy("words.*", "text", "words"),
            *(Copy(f"{name}.*", "text") for name in ("utterances", "sentences", "paragraphs")),
            *(Copy(f"{name}.*.words.*", "text", "words") for name in ("utterances", "sentences", "paragraphs")),
            Copy("sentiment_analysis_results.*", "text"),
            Copy("entities.*", "text", "excerpts"),
            Copy("auto_highlights_result.results.*", "text", "excerpts"),
        ),
        clocks=(Clock("start", "end", unit=MILLISECONDS),),
        speaker="speaker|channel",
        not_copies="word_boost|custom_spelling|translated_texts",
    ),
    Layout(
        "NeMo manifest",
        "pred_text",
        (
            Copy("", "pred_text"),
            *(Copy(f"{name}.*", "word", "words") for name in ("word", "timestamps_word")),
            Copy("segment.*", "segment"),
        ),
        clocks=(_START_END, Clock("start_offset", "end_offset", unit=None)),
        not_copies="text",
        recording="audio_filepath",
    ),
    Layout(
        "NeMo",
        "timestamp.word",
        (Copy("", "text"), Copy("timestamp.word.*", "word", "words"), Copy("timestamp.segment.*", "segment")),
        clocks=(_START_END, Clock("start_offset", "end_offset", unit=None)),
    ),
    Layout(
        "Vosk",
        "result.0.word|alternatives.0.text|partial",
        (
            Copy("", "text|partial"),
            Copy("alternatives.#", "text"),
            *(Copy(f"{name}.*", "word", "words") for name in ("result", "partial_result", "alternatives.#.result")),
        ),
        confidence="conf",
    ),
)
WHISPERS = (
    _whisper("Whisper", "segments"),
    _whisper("Transformers", "chunks"),
    _whisper("whisper.cpp", "transcription"),
)
BARE_SEGMENTS = _whisper("segments", "")
BARE_TEXT = Layout("text", "text", WHISPERS[0].copies, WHISPERS[0].clocks, WHISPERS[0].confidence)

# What services and jobs put around a transcript.
_WRAPPERS = (
    *("response", "result", "output", "data", "results.*", "transcripts.*"),
    *("results.*.inlineResult.transcript", "results.*.inline_result.transcript", "results.*.transcript"),
)
_OWN_LAYOUTS = (*WHISPERS, *VENDORS)
_LAYOUTS = (*_OWN_LAYOUTS, *(layout.under(prefix) for prefix in _WRAPPERS for layout in _OWN_LAYOUTS))


def layout_of(value: Any) -> Layout | None:
    """The layout of a whole transcript. An object that has no more than a `text` to go by has none."""
    if not isinstance(value, dict):
        return None
    for layout in _LAYOUTS:
        for sign in layout.signs.split("|"):
            if path_of(sign)[0] in value and (found := next(find(value, path_of(sign)), None)):
                is_whisper = layout.copies[0].kind == "segments"
                if not is_whisper or type(found[1]) in ARRAYS:
                    return layout
    return None
