import random
from collections import defaultdict

import pytest

pytest.importorskip("transformers")
import torch
import transformers

from recipes import model_written
from recipes.proofreader_examples import Lessons
from recipes.proofreader_graph import save_proofreader
from recipes.proofreader_network import Network, train
from recipes.synthetic_errors import Corrupter
from rescorer.judging.pieces import CASES, Pieces
from rescorer.judging.proofreader import Proofreader
from rescorer.judging.proposals import REAL_WORD, Proposal

SENTENCES = ["the cat sat on the mat", "the dog ate the bone"]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set(" ".join(SENTENCES).split()))]
PIECES = Pieces(VOCABULARY)


class CatForMat(Corrupter):
    def __init__(self):
        self.random, self.phones, self.listed, self.by_sound = random.Random(), {}, {}, defaultdict(list)
        self.confused = self.near_sounds = {"mat": (["cat"], [1.0])}


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(1)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    encoder = transformers.BertModel(transformers.BertConfig(vocab_size=len(VOCABULARY), **sizes))
    network = Network(encoder, list(range(len(VOCABULARY))))
    train(network, Lessons([[one] for one in SENTENCES], CatForMat(), PIECES), 400, pieces_per_step=400, workers=0)
    return network


def test_the_saved_graph_says_what_the_network_has_learned(network, tmp_path):
    save_proofreader(tmp_path / "toy.bin", network, VOCABULARY)
    text = "the cat sat on the cat"
    edits = [Proposal(0, start, start + 3, "mat", REAL_WORD, 0.0) for start in (4, 19)]
    views = Proofreader(tmp_path / "toy.bin").views([text], edits)
    assert views["starts_wrong"][1] > views["starts_wrong"][0] + 2
    with torch.no_grad():
        hidden, mat = network(torch.tensor([[PIECES.start, *PIECES.of(text), PIECES.end]]))[0, [2, 6]], PIECES.of("mat")
        named = network.naming[1](hidden) @ network.pieces[mat[0] // CASES] + network.priors[1, mat[0] // CASES]
        assert views["starts_wrong"] == pytest.approx(network.finding(hidden)[:, 0].numpy(), abs=0.15)
        assert views["right_end"] == pytest.approx(named.numpy(), abs=0.15)


def test_the_writer_goes_on_as_the_library_would(monkeypatch):
    torch.manual_seed(1)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(vocab_size=50, num_hidden_layers=2, initializer_range=0.5, **sizes)
    writer, given = transformers.LlamaForCausalLM(config).eval(), torch.tensor([[3, 4, 5], [9, 8, 7]])
    expected = given
    for _ in range(8):
        expected = torch.cat([expected, writer(expected).logits[:, -1:].argmax(2)], 1)
    monkeypatch.setattr(model_written, "_RAREST", -1e-6)
    model_written._keep_keys_in_place(writer, len(given))
    assert torch.equal(model_written._continued(writer, torch.cat([given, torch.full((2, 8), -1)], 1)), expected)
