"""Build the word classes, their n-gram model and the topic vectors that go with the English lexicon."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from transformers import AutoModel, AutoTokenizer

from recipes.english_text import CORPORA, Sources, source_parser, sources_of, split_corpus
from rescorer.archive import save_archive
from rescorer.judging.batch import Batch
from rescorer.kernels import kernel
from rescorer.lexicon import context
from rescorer.lexicon.context import CLASS_COUNT, FIRST_WORD_CLASS, TOPIC_SCALE, TOPIC_SIZE, gap_class
from rescorer.lexicon.language import word_models
from rescorer.lexicon.lexicon import Lexicon, english_lexicon
from rescorer.lexicon.tables import NAME, VALID
from rescorer.lm.building.unpacked_model import UnpackedModel
from rescorer.lm.ngram import NgramModel
from rescorer.spelling.context_features import token_class
from rescorer.spelling.token_facts import read_tokens

OWN_CLASS, ROUNDS, FEWEST_BIGRAMS = 130, 12, 6
ENCODER, TOPIC_WORDS, FUNCTION_WORDS = "sentence-transformers/all-MiniLM-L6-v2", 45_000, 150
MOST_SENTENCES = 60_000  # of one corpus
BARE_SHARE = 0.25  # of sentences, which lose case and punctuation as transcripts do


def bigram_matrix(lexicon: Lexicon) -> sparse.csr_array:
    """Damped joint probabilities of the built-in model's bigrams, by lexicon ids."""
    model, words = NgramModel.builtin(), lexicon.tables.words
    unpacked, place = UnpackedModel.of(model.tables), np.full(len(model.words), -1)
    place[words["lm_id"]], place[0] = np.arange(len(words)), -1
    first, second = place[unpacked.first_words[1]], place[unpacked.suffixes[1]]
    kept = (first >= 0) & (second >= 0)
    joint = np.exp(0.7 * (words["logprob"][first[kept]] + unpacked.logprobs[1][kept]))
    return sparse.csr_array((joint, (first[kept], second[kept])), (len(words), len(words)))


def word_classes(lexicon: Lexicon) -> np.ndarray:
    """The commonest words stand alone. Each other joins the class whose neighbours explain its own best."""
    joint = bigram_matrix(lexicon)
    count, free = joint.shape[0], CLASS_COUNT - FIRST_WORD_CLASS - OWN_CLASS
    bigrams = np.diff(joint.indptr) + np.diff(joint.tocsc().indptr)
    movable = np.flatnonzero((bigrams >= FEWEST_BIGRAMS) & (np.arange(count) >= OWN_CLASS))
    classes = np.zeros(count, np.int64)
    classes[:OWN_CLASS] = FIRST_WORD_CLASS + np.arange(OWN_CLASS)
    classes[movable[: 12 * free : 12]] = FIRST_WORD_CLASS + OWN_CLASS + np.arange(free)
    for _ in range(ROUNDS):
        members = sparse.csr_array((np.ones(count), (np.arange(count), classes)), (count, CLASS_COUNT))
        around = np.hstack([(side[movable] @ members).toarray() for side in (joint, joint.T.tocsr())]).astype(
            np.float32
        )
        around /= around.sum(1, keepdims=True) ** 0.5
        profiles = (members[movable].T @ around)[-free:] + 1e-3 * around.mean(0)
        fits = around @ np.log(profiles / profiles.sum(1, keepdims=True) + 1e-9).T.astype(np.float32)
        classes[movable] = CLASS_COUNT - free + fits.argmax(1)

    # A word with too few bigrams goes with the rare words that end like it.
    def endings(word: int) -> Iterator[tuple[int, str]]:
        role = int(lexicon.tables.words["flags"][word]) & (VALID | NAME)
        return ((role, lexicon.text(word)[-size:]) for size in (4, 3, 2, 1))

    usual = defaultdict(Counter)
    for word in movable[len(movable) // 6 :].tolist():
        for ending in endings(word):
            usual[ending][classes[word]] += 1
    for word in np.flatnonzero(classes == 0).tolist():
        votes = next((usual[ending] for ending in endings(word) if usual[ending].total() >= 8), None)
        classes[word] = votes.most_common(1)[0][0] if votes else context.UNKNOWN_CLASS
    return classes.astype(np.uint8)


@kernel
def classes_of(classes, tokens, records):  # type: ignore[no-untyped-def]
    found = np.empty((len(tokens), 2), np.int64)
    for index in range(len(tokens)):
        found[index, 0], found[index, 1] = gap_class(tokens[index]), token_class(classes, tokens[index], records[index])
    return found


def class_sentences(sources: Sources, lexicon: Lexicon, classes: np.ndarray) -> Iterator[str]:
    models, shuffler = word_models(NgramModel.builtin(), lexicon), random.Random(0)
    for corpus in CORPORA:
        sentences = [sentence for document in split_corpus(sources, corpus)[0] for sentence in document]
        sentences = sentences[:: len(sentences) // MOST_SENTENCES + 1]
        for start in range(0, len(sentences), 1000):
            bare = shuffler.random() < BARE_SHARE
            block = Batch.of([text.lower() if bare else text for text in sentences[start : start + 1000]]).tokenized
            facts, _ = read_tokens(block, models)
            found = classes_of(classes, block.tokens, facts.records)
            for own in np.split(found[:, 1:] if bare else found, block.text_tokens[1:-1]):
                yield " ".join(f"c{number}" for number in own[own >= 0].tolist())


def topic_vectors(lexicon: Lexicon) -> np.ndarray:
    """A sentence encoder's view of each word alone, reduced to its main directions."""
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER).eval()
    pieces = tokenizer([lexicon.text(word).removesuffix("'s") for word in range(TOPIC_WORDS)])["input_ids"]
    vectors, lengths = np.empty((TOPIC_WORDS, encoder.config.hidden_size), np.float32), np.array(list(map(len, pieces)))
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, len(alike) // 512 + 1):
            with torch.inference_mode():
                vectors[batch] = encoder(torch.tensor([pieces[word] for word in batch])).last_hidden_state.mean(1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors[:20_000].mean(0)
    # The first direction tells common words from rare ones, not one topic from another.
    reduced = vectors @ np.linalg.svd(vectors[:20_000], full_matrices=False)[2][1 : TOPIC_SIZE + 1].T
    topics = np.clip(np.round(TOPIC_SCALE * reduced / np.linalg.norm(reduced, axis=1, keepdims=True)), -127, 127)
    topics[topics[:, 0] == 0, 0] = 1  # a zero there means no topic
    topics[:FUNCTION_WORDS] = 0
    return topics.astype(np.int8)


def build(sources: Sources) -> None:
    lexicon = english_lexicon()
    classes = word_classes(lexicon)
    grammar = NgramModel.train(class_sentences(sources, lexicon, classes), order=4, min_count=[1, 1, 2, 4], bits=8)
    grammar.save(context.GRAMMAR_FILE)
    class_ids = grammar.word_ids([*(f"c{number}" for number in range(CLASS_COUNT)), "<s>", "</s>"])
    arrays = {"classes": classes, "topics": topic_vectors(lexicon), "class_ids": class_ids}
    save_archive(context.CONTEXT_FILE, context.KIND, context.VERSION, {}, arrays)


if __name__ == "__main__":
    build(sources_of(source_parser(__doc__).parse_args()))
