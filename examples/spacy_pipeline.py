"""Add correction to a spaCy pipeline.

Needs: spacy
"""

import spacy

nlp = spacy.blank("en")
nlp.add_pipe("rescorer", config={"fast": True, "glossary": ["Grafana"]})

for doc in nlp.pipe(["We recieved an alert from graphana.", "Nothing is wrong here."]):
    print(doc._.corrected)
    for span in doc.spans["edits"]:
        print(f"  token {span.start}: {span.text} -> {span._.corrected} ({span.label_}, {span._.edit_confidence:.0%})")
