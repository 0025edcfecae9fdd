"""A few small injuries to a file that was valid, for fuzz tests."""

from hypothesis import strategies as st

SPLINTERS = [*'\n\r\t ,;"\\{}[]<>&/@-:.0é\0\ufeff\x85\u2028', "-->", "null", "1e999", "teh", "&#10;", "<b>", "\\ud800"]
DAMAGE = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(["", *SPLINTERS])), max_size=4)


def damaged(text, damage):
    for share, cut, splinter in damage:
        at = int(share * len(text))
        text = text[:at] + splinter + text[at + cut :]
    return text.encode()
