"""Train the proofreader. This takes about 25 minutes on an H100 with 16 cores, and weeks without a GPU."""

import os
from itertools import chain

import torch
import transformers

from recipes.english_lexicon import WordLists
from recipes.english_ngram import LEFT_OUT
from recipes.english_text import CORPORA, Document, Sources, source_parser, sources_of, split_corpus
from recipes.model_written import OPENINGS, WRITER, model_written
from recipes.proofreader_examples import Lessons
from recipes.proofreader_graph import save_proofreader
from recipes.proofreader_network import ENCODER, Network, train
from recipes.synthetic_errors import Corrupter
from recipes.verified_prose import verified
from rescorer.judging.pieces import Pieces
from rescorer.judging.proofreader import PROOFREADER_FILE

ROUNDS, TEXTS_PER_ROUND = 65, 6144
STEPS, PIECES_PER_STEP = 20_500, 32_768
_SENTENCES_PER_PASSAGE = 4  # about as many as a model-written text has, so that all prose is drawn equally often


def passages_of(sources: Sources) -> list[Document]:
    """The judges learn from the sources that are LEFT_OUT, which must be as new to the proofreader as a user's text."""
    lists, size = WordLists.of(sources), _SENTENCES_PER_PASSAGE
    documents = chain(*(verified(split_corpus(sources, name)[0], lists) for name in CORPORA if name not in LEFT_OUT))
    return [document[start : start + size] for document in documents for start in range(0, len(document), size)]


def written_passages(sources: Sources, device: str) -> list[Document]:
    writer = transformers.AutoModelForCausalLM.from_pretrained(WRITER, dtype=torch.bfloat16).to(device)
    corpora = {name: list(chain(*split_corpus(sources, name)[0])) for name in OPENINGS}
    tokenizer = transformers.AutoTokenizer.from_pretrained(WRITER)
    return list(model_written(writer, tokenizer, corpora, ROUNDS, TEXTS_PER_ROUND))


def fit_proofreader(sources: Sources, device: str) -> None:
    torch.manual_seed(1)
    numbers = transformers.AutoTokenizer.from_pretrained(ENCODER).get_vocab()
    vocabulary = sorted((one for one in numbers if one.isascii() and not one.startswith("[unused")), key=numbers.get)
    passages = [*passages_of(sources), *written_passages(sources, device)]
    network = Network(transformers.BertModel.from_pretrained(ENCODER), [numbers[piece] for piece in vocabulary])
    for layer in network.to(device).layers:
        layer.compile(dynamic=True)
    lessons = Lessons(passages, Corrupter(sources, 1), Pieces(vocabulary))
    train(network, lessons, STEPS, PIECES_PER_STEP, max(os.cpu_count() - 2, 1))
    save_proofreader(PROOFREADER_FILE, network, vocabulary)


if __name__ == "__main__":
    parser = source_parser(__doc__)
    parser.add_argument("--device", default="cuda")
    arguments = parser.parse_args()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles again for each length
    fit_proofreader(sources_of(arguments), arguments.device)
