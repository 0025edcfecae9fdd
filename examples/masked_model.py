"""A masked model reads both sides of each word, and settles a choice that small causal models find a near tie.

The first run downloads DistilBERT (270 MB).

Needs: torch, transformers
"""

import rescorer

model = rescorer.NeuralModel.load("distilbert/distilbert-base-uncased")
for template in ("Family {meetings|gatherings}", "The ___ of France is Paris."):
    for filled in rescorer.fill_template(template, neural=model, count=2):
        print(f"{filled.text:35} pseudo-log-likelihood {filled.features['neural']:6.1f}")
for word in model.word_scores("I love spicy samosas"):
    print(f"{word.word:10}{word.logprob:6.1f}")
