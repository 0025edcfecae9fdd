"""Choose between phrasings, fill a gap, and predict and generate words with the built-in n-gram model.

Leave out `fast=True` to add the default neural model, or pass `neural="distilbert/distilbert-base-uncased"` for a
masked one.
"""

import rescorer

for template in ("{Heavy|Big} rainfall", "Family {gatherings|meetings}", "the festival of ___", "___ Francisco"):
    ranked = rescorer.fill_template(template, count=3, fast=True)
    print(f"{template:30}", ", ".join(f"{filled.text} ({filled.probability:.0%})" for filled in ranked))

model = rescorer.NgramModel.builtin()
print("I love eating spicy ...", [guess.word for guess in rescorer.predict(model, "I love eating spicy")])
print(rescorer.generate(model, "The festival of", method="beam"))
print(rescorer.generate(model, "Last night we", top_p=0.8, seed=1))
