"""Learn a profile from a press release and from last week's corrections, and use it."""

import rescorer

release = "Today Zentrivo reported record sales of tirzepatide, said Anna Voskuil, who leads Zentrivo."
corrections = [
    ("Okay, the web site runs on cube control.", "OK, the website runs on kubectl."),
    ("Is the web site okay? Ask cube control.", "Is the website OK? Ask kubectl."),
]

profile = rescorer.learn(documents=[release], corrections=corrections)
print(profile.report)
profile.save("house.toml")  # to read and edit; `learn(..., profile="house.toml")` adds to it

corrector = rescorer.Corrector(fast=True, source="speech", profile="house.toml")
print(corrector.correct("Okay, Anna Voskil says that the zen trivo web site lists terzepatide.").text)
