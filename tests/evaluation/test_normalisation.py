import pytest

import rescorer
from rescorer.errors import InputError
from rescorer.evaluation.normalisation import written_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Take .5 mg, or 1.5.", "take 0.5 mg or 1.5"),
        ("1,200 and 1,20,000 but 1,5", "1200 and 120000 but 1,5"),
        ("$1,234.50 or €3", "$ 1234.50 or € 3"),
        ("It was -5, −6 or -$7", "it was - 5 - 6 or - $ 7"),
        ("COVID-19 in 5-10 days - 3 more", "covid 19 in 5 10 days 3 more"),
        ("5% of 1/2 at 3:30", "5 % of 1/2 at 3:30"),
        ("The F.B.I.'s Ph.D., e.g. at 9 a.m.", "the fbi's phd eg at 9 am"),
        ("C++, C# and R&D", "c + + c # and r & d"),
        ("p < 0.05 >> 2 <unk> %hesitation", "p < 0.05 2 unk hesitation"),
        ("Wait...5 more. Done.Next", "wait 5 more done next"),
    ],
)
def test_what_carries_meaning_is_kept(text, words):
    assert written_words(text) == words.split()


def test_named_normalisations():
    pair = "Um, it's twenty per cent grey, OK?", "it is 20% gray okay"
    assert rescorer.wer(*pair, normalize="whisper") == 1 / 5
    assert rescorer.wer(*pair, normalize="spoken") == 0
    assert rescorer.wer("Oh... in nineteen oh five", "in 1905", normalize="spoken") == 0
    assert rescorer.wer("-1.5%", "1 5", normalize="bare") == 0
    with pytest.raises(InputError, match="one of default, whisper"):
        rescorer.wer(*pair, normalize="wisper")
