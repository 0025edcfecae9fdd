"""Caption files with the given cues, one a second."""


def srt(*cues, gap=0):
    times = [(n * (1 + gap), n * (1 + gap) + 1) for n in range(len(cues))]
    return "".join(
        f"{n}\n00:{a // 60:02}:{a % 60:02},000 --> 00:{b // 60:02}:{b % 60:02},000\n{cue}\n\n"
        for n, (cue, (a, b)) in enumerate(zip(cues, times, strict=True), 1)
    )


def vtt(*cues):
    return "WEBVTT\n\n" + srt(*cues).replace(",000", ".000")


def sbv(*cues):
    return "".join(f"0:00:0{n}.000,0:00:0{n + 1}.000\n{cue}\n\n" for n, cue in enumerate(cues))


def ass(*cues):
    head = "[Script Info]\nTitle: teh\n\n[Events]\nFormat: Layer, Start, End, Style, Name, Text\n"
    lines = (f"Dialogue: 0,0:00:0{n}.00,0:00:0{n + 1}.00,teh,teh,{cue}\n" for n, cue in enumerate(cues))
    return head + "Comment: 0,0:00:00.00,0:00:01.00,teh,,teh\n" + "".join(lines)


def ttml(*cues):
    head = '<?xml version="1.0"?>\n<tt xmlns="http://www.w3.org/ns/ttml" xml:lang="en"><head><title>teh</title></head>'
    lines = (f'  <p begin="{n}s" end="00:00:0{n + 1}.000" title="a > teh">{cue}</p>\n' for n, cue in enumerate(cues))
    return f"{head}<body><!-- <p>teh</p> --><div>\n{''.join(lines)}</div></body></tt>\n"


def lrc(*cues):
    return "[ti:teh]\n" + "".join(f"[00:0{n}.00]{cue}\n" for n, cue in enumerate(cues))


def rolling(*lines):
    """As YouTube writes them: each line comes with word times, then alone for an instant, then above the next."""
    cues, above = [], " "
    for second, line in enumerate(lines):
        first, *rest = line.split()
        timed = first + "".join(f"<00:00:0{second}.500><c> {word}</c>" for word in rest)
        cues.append(f"00:00:0{second}.000 --> 00:00:0{second}.990\n{above}\n{timed}\n\n")
        cues.append(f"00:00:0{second}.990 --> 00:00:0{second + 1}.000\n{line}\n \n\n")
        above = line
    return "WEBVTT\nKind: captions\n\n" + "".join(cues)
