import json
import pickle

import pytest

from rescorer import NeuralModel, generate, predict
from rescorer.errors import InputError, ModelError
from rescorer.rescoring.templates import fill_template

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXTS = ["the cat sat on the mat.", "the cat", "x", ""]
LLAMA3 = {"factor": 4.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}
FAMILIES = {
    "llama": ("OnnxModel", "llama", {"tie_word_embeddings": False, "attention_bias": True, "mlp_bias": True}),
    "llama3": ("OnnxModel", "llama", {"rope_scaling": {"rope_type": "llama3", "rope_theta": 500.0, **LLAMA3}}),
    "mistral": ("OnnxModel", "mistral", {}),
    "qwen2": ("OnnxModel", "qwen2", {"bos_token_id": None}),
    "gpt2": ("OnnxModel", "gpt2", {}),
    "gpt_neox": ("TorchCausalModel", "gpt_neox", {}),
}
WORD_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "sat", "sam", "##os", "##a", ".", "a"]


def randomised(network):
    torch.manual_seed(0)
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network.eval()


@pytest.fixture(scope="module", params=FAMILIES)
def causal(request, tmp_path_factory, llama_config, write_tokenizer):
    runtime, family, changes = FAMILIES[request.param]
    config = transformers.AutoConfig.for_model(**llama_config | {"model_type": family} | changes)
    network, folder = randomised(transformers.AutoModelForCausalLM.from_config(config)), tmp_path_factory.mktemp(family)
    network.save_pretrained(folder, max_shard_size="200KB")
    write_tokenizer(folder)
    model = NeuralModel.load(folder, "float32")
    assert type(model).__name__ == runtime
    return model, network


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 16}
    network = randomised(transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=len(WORD_PIECES), **sizes)))
    network.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(WORD_PIECES))
    return NeuralModel.load(folder), network


def test_float32_scores_equal_those_of_transformers(causal):
    model, network = causal
    for text, score in zip(TEXTS, model.score(TEXTS), strict=True):
        tokens = torch.tensor([0, *model.subwords.encode(text), 0])
        logprobs = network(tokens[None, :-1]).logits[0].log_softmax(-1)
        assert score == pytest.approx(logprobs.gather(1, tokens[1:, None]).sum().item(), abs=1e-3)


@pytest.mark.parametrize("family", ["llama", "gpt_neox"])
@pytest.mark.parametrize("wrong_id", [5, 50256])
def test_the_tokenizer_outranks_the_ids_of_the_configuration(family, wrong_id, tmp_path, llama_config, write_tokenizer):
    config = transformers.AutoConfig.for_model(**llama_config | {"model_type": family})
    randomised(transformers.AutoModelForCausalLM.from_config(config)).save_pretrained(tmp_path)
    write_tokenizer(tmp_path)
    markers = {"bos_token": "<|end|>", "eos_token": {"__type": "AddedToken", "content": "<|end|>"}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(markers))
    expected = NeuralModel.load(tmp_path, "float32").score(TEXTS)
    config.bos_token_id = config.eos_token_id = wrong_id
    config.save_pretrained(tmp_path)
    assert NeuralModel.load(tmp_path, "float32").score(TEXTS) == pytest.approx(expected)


def test_a_stored_head_outranks_the_flag_that_ties_it(tmp_path, llama_config, write_tokenizer):
    config = transformers.AutoConfig.for_model(**llama_config | {"tie_word_embeddings": False})
    randomised(transformers.AutoModelForCausalLM.from_config(config)).save_pretrained(tmp_path)
    write_tokenizer(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(llama_config))
    both = NeuralModel.load(tmp_path, "float32"), transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    test_float32_scores_equal_those_of_transformers(both)


def test_greedy_text_equals_that_of_transformers(causal):
    model, network = causal
    prompt = torch.tensor([[0, *model.subwords.encode("the cat")]])
    written = network.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=12, pad_token_id=0)
    expected = model.subwords.decode_after(written[0].tolist())
    assert generate(model, "the cat", method="greedy", max_tokens=12) == expected


def test_pseudo_log_likelihood_masks_each_token_in_turn(masked):
    model, network = masked
    tokens, expected = torch.tensor([2, 5, 8, 9, 10, 7, 3]), []
    for place in range(1, 6):
        hidden = torch.where(torch.arange(7) == place, 4, tokens)
        expected.append(network(hidden[None]).logits[0, place].log_softmax(-1)[tokens[place]].item())
    assert model.score(["cat", "the samosa sat", ""])[1:] == pytest.approx([sum(expected), 0], abs=1e-4)
    assert model.score(["samosa sat"], "the")[0] == pytest.approx(sum(expected[1:]), abs=1e-4)
    words = model.word_scores("the samosa sat")
    assert [word.word for word in words] == ["the", "samosa", "sat"]
    assert words[1].logprob == pytest.approx(sum(expected[1:4]), abs=1e-4)


def test_a_masked_model_reads_past_its_window(masked):
    first, second = pickle.loads(pickle.dumps(masked[0])).score(["the cat " * 24 + last for last in ("sat", "cat")])
    assert first != second


def test_a_masked_model_fills_gaps_with_whole_words_but_does_not_continue(masked):
    assert sorted(masked[0].words_between("the", " sat", 10)) == ["a", "cat", "sam", "sat", "the"]
    assert all("#" not in filled.text for filled in fill_template("the ___ sat", neural=masked[0], count=50))
    with pytest.raises(InputError, match="left to right"):
        predict(masked[0], "the")


def test_a_model_without_a_language_head_is_refused(masked, tmp_path):
    masked[1].bert.save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(WORD_PIECES))
    with pytest.raises(ModelError, match="not a language model"):
        NeuralModel.load(tmp_path)


def test_an_unusable_device_is_named(llama):
    with pytest.raises(InputError, match="device 'abacus'"):
        NeuralModel.load(llama, device="abacus")
