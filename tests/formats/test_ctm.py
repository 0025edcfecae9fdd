import pytest

from rescorer.errors import InputError


def test_merged_words_take_the_first_start_the_last_end_and_the_lowest_confidence(fix, corrector):
    before = (
        ";; teh note\nr A 1.00 0.10 a 0.9 x\nr A 1.10 0.40 torva 0.35 y\nr A 1.62 0.50 statin 0.8 z\nr A 3 1 ok 1\n"
    )
    assert fix("a.ctm", before) == ";; teh note\nr A 1.00 1.12 atorvastatin 0.35 x\nr A 3 1 ok 1\n"
    assert corrector.seen == [("a torva statin ok", [(0, 1, 0.9), (2, 7, 0.35), (8, 14, 0.8), (15, 17, 1.0)])]


def test_a_split_word_shares_out_its_time(fix):
    before = "r\t1\t0.5\t0.5\tteh\r\nr\t1\t2.000\t0.800\talot"
    assert fix("a.ctm", before) == "r\t1\t0.5\t0.5\tthe\r\nr\t1\t2.000\t0.200\ta\r\nr\t1\t2.200\t0.600\tlot"


def test_channels_are_read_apart(fix):
    before = "r A 1.0 0.5 mar\nr B 1.2 0.1 yes\nr A 1.5 0.5 kit\n"
    assert fix("a", before) == "r A 1.00 1.00 market\nr B 1.2 0.1 yes\n"


@pytest.mark.parametrize(
    "content",
    [
        "r A 1 1 mar\ns A 2 1 kit\n",
        "r A 1 1 mar\nr A 9 1 kit\n",
        "r A 1 1 mar\nr A 2 0.1 [noise]\nr A 2.1 1 kit\n",
        "r A * * <ALT_BEGIN>\nr A 1 1 teh\nr A * * <ALT>\nr A 1 1 the\nr A * * <ALT_END>\n",
    ],
)
def test_nothing_is_joined_across_recordings_pauses_noises_or_alternations(fix, content):
    assert fix("a.ctm", content) == content


@pytest.mark.parametrize("line", ["r A 1.0 word", "r A one 0.5 word", "r A nan 0.5 word"])
def test_a_bad_line_is_named(fix, line):
    with pytest.raises(InputError, match=r"a\.ctm:2: "):
        fix("a.ctm", f"r A 0.0 1.0 fine\n{line}\n")
