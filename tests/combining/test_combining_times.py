import json
from itertools import pairwise

import pytest

import rescorer

OPENING, SKIPPED, CLOSING = (
    "Our revenue grew strongly in the last quarter.",
    "We opened three factories and hired several hundred engineers.",
    "The board has decided to pay a dividend.",
)
WHOLE, LOOP = f"{OPENING} {SKIPPED} {CLOSING}", "It is going to be a good year."
TWO_LINES = ("We opened three factories and hired", "several hundred engineers.")

# A heading, a cue, what parts lines and cues, and an ending.
CAPTIONS = {
    "srt": ("", "{number}\r\n00:00:{start:02},000 --> 00:00:{end:02},000\r\n{text}\r\n\r\n", "\r\n", ""),
    "vtt": ("WEBVTT\n\n", "00:{start:02}.000 --> 00:{end:02}.000 align:start\n{text}\n\n", "\n", ""),
    "sbv": ("", "0:00:{start:02}.000,0:00:{end:02}.000\n{text}\n\n", "\n", ""),
    "ass": (
        "[Script Info]\n[Events]\n",
        "Dialogue: 0,0:00:{start:02}.00,0:00:{end:02}.00,A,,0,0,0,,{text}\n",
        "\\N",
        "",
    ),
    "ttml": ("<tt><div>\n", ' <p begin="00:00:{start:02}.000" end="{end}.000s">{text}</p>\n', "<br/>", " </div></tt>"),
}


@pytest.fixture
def combined(fast, tmp_path):
    def combine(suffix, content, other=WHOLE):
        first, second, result, review = (tmp_path / name for name in (f"a.{suffix}", "b.txt", f"c.{suffix}", "r.csv"))
        first.write_bytes(content.encode())
        second.write_text(other)
        rescorer.combine_files(fast, [first, second, second], result, review=review)
        rescorer.apply_review(review, first)
        assert first.read_bytes() == result.read_bytes()
        return result.read_bytes().decode()

    return combine


def captions(suffix, *cues):
    heading, cue, line_break, ending = CAPTIONS[suffix]
    written = (
        cue.format(number=number, start=start, end=end, text=text.replace("\n", line_break))
        for number, (start, end, text) in enumerate(cues, 1)
    )
    return heading + "".join(written) + ending


@pytest.mark.parametrize("suffix", CAPTIONS)
def test_a_skipped_passage_gets_a_cue_in_the_silence(combined, suffix):
    cues = (1, 4, OPENING), (4, 8, "\n".join(TWO_LINES)), (8, 11, CLOSING)
    assert combined(suffix, captions(suffix, cues[0], cues[2])) == captions(suffix, *cues)


@pytest.mark.parametrize("suffix", CAPTIONS)
def test_the_cues_of_a_loop_are_removed(combined, suffix):
    cues = (1, 4, OPENING), (20, 24, SKIPPED), (24, 27, CLOSING)
    loop = [(start, start + 2, LOOP) for start in range(4, 20, 2)]
    assert combined(suffix, captions(suffix, cues[0], *loop, *cues[1:])) == captions(suffix, *cues)


def test_without_a_silence_the_passage_joins_a_cue(combined):
    result = combined("srt", captions("srt", (1, 4, OPENING), (4, 8, CLOSING)))
    assert result == captions("srt", (1, 4, OPENING), (4, 8, f"{SKIPPED} {CLOSING}"))


def timed(text, start):
    return [(word, start + place / 2, start + place / 2 + 0.5) for place, word in enumerate(text.split())]


def check_times(words):
    assert " ".join(word for word, _, _ in words) == WHOLE
    assert [*words[:8], *words[-8:]] == timed(OPENING, 0) + timed(CLOSING, 8)
    assert all(one[2] <= after[1] + 1e-6 and one[2] - one[1] > 0.1 for one, after in pairwise(words))


def test_added_lines_of_a_ctm_file_fill_the_silence(combined):
    lines = (f"a 1 {start:.2f} 0.50 {word}\n" for word, start, _ in timed(OPENING, 0) + timed(CLOSING, 8))
    rows = map(str.split, combined("ctm", "".join(lines)).splitlines())
    check_times([(word, float(start), float(start) + float(length)) for _, _, start, length, word in rows])


def test_added_words_of_json_fill_the_silence_and_their_segment_grows(combined):
    segments = [
        {"start": start, "end": start + 4, "text": text}
        | {"words": [{"word": f" {word}", "start": low, "end": high} for word, low, high in timed(text, start)]}
        for text, start in ((OPENING, 0), (CLOSING, 8))
    ]
    result = json.loads(combined("json", json.dumps({"segments": segments})))["segments"]
    check_times([(word["word"].strip(), word["start"], word["end"]) for one in result for word in one["words"]])
    assert [(one["start"], one["end"]) for one in result] == [(0, 4), (4, 12)]
    bare = [{key: one[key] for key in ("start", "end", "text")} for one in segments]
    result = json.loads(combined("json", json.dumps({"segments": bare})))["segments"]
    assert [(one["start"], one["end"]) for one in result] == [(0, 4), (4, 12)]


def test_a_passage_stays_in_one_piece_beside_misheard_words(combined):
    heard = timed(OPENING.replace("last quarter", "lost quarto"), 0) + timed(CLOSING.replace("The board", "Aboard"), 8)
    rows = combined("ctm", "".join(f"a 1 {start:.2f} 0.50 {word}\n" for word, start, _ in heard)).splitlines()
    assert " ".join(row.split()[4] for row in rows) == WHOLE
    assert min(float(row.split()[3]) for row in rows) > 0.05


@pytest.mark.parametrize(
    "line", ["call_{0:03} {1}\n", "{1} (call-{0})\n", "Speaker 1  0:0{0}\n{1}\n\n", "0:0{0}\n{1}\n"]
)
def test_ids_speakers_and_stamps_are_not_speech(combined, line):
    text = "".join(line.format(*pair) for pair in enumerate((OPENING, SKIPPED, CLOSING)))
    assert combined("txt", text.replace("three", "free")) == text


def test_a_table_goes_with_files_of_other_kinds(fast, tmp_path):
    table, text = tmp_path / "a.csv", tmp_path / "b.txt"
    table.write_text(f"speaker,said\nAnn,{OPENING}\nBo,{SKIPPED}\nAnn,{CLOSING}\n")
    text.write_text(WHOLE.replace("three", "free"))
    rescorer.combine_files(fast, [text, table, table], text, column="said")
    assert text.read_text() == WHOLE
