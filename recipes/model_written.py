"""Prose on every subject, sampled from a language model. The corpora alone are too few and too narrow."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence

import torch
import transformers

from recipes.english_text import Document, sentences_of

WRITER = "HuggingFaceTB/SmolLM2-360M"
# How often a text goes on from a sentence of each corpus. The others start from nothing.
OPENINGS = {
    **{"wordnet": 0.2, "factbook": 0.04, "masc": 0.12, "masc_informal": 0.06, "books": 0.07, "forum": 0.12},
    **{"meetings": 0.04, "medical": 0.03, "business": 0.02, "handbook": 0.02},
    **{"python": 0.03, "swift": 0.03, "kubernetes": 0.03},
}
_OPENING_TOKENS, _TOKENS = 12, 128
_RAREST = -5.5  # nats below the likeliest token; beyond that, most samples are mistakes
_PROSE = re.compile(r"""[A-Z"“(][\w\s,.;:!?'’"“”()`%$/–—-]{12,400}[.!?]["”)]?""")


def model_written(
    writer: transformers.PreTrainedModel,
    tokenizer: transformers.PreTrainedTokenizerBase,
    corpora: Mapping[str, Sequence[str]],
    rounds: int,
    texts_per_round: int,
) -> Iterator[Document]:
    """The whole sentences of each text, apart from the one that it was given to begin with."""
    shuffler, seen = random.Random(1), set[str]()
    shares = [*OPENINGS.values(), 1 - sum(OPENINGS.values())]
    _keep_keys_in_place(writer, texts_per_round)
    for _ in range(rounds):
        names = shuffler.choices([*OPENINGS, None], shares, k=texts_per_round)
        openings = [shuffler.choice(corpora[name]) if name else tokenizer.bos_token for name in names]
        given = torch.full((len(openings), _TOKENS), -1)
        for row, ids in zip(given, tokenizer(openings, add_special_tokens=False)["input_ids"], strict=True):
            row[: min(len(ids), _OPENING_TOKENS)] = torch.tensor(ids[:_OPENING_TOKENS])
        for text in tokenizer.batch_decode(_continued(writer, given.to(writer.device)).tolist()):
            sentences = list(sentences_of(text.replace(tokenizer.eos_token, "\n").strip().splitlines()))[1:]
            fresh = [one for one in dict.fromkeys(sentences) if one not in seen and _PROSE.fullmatch(one)]
            seen.update(fresh)
            if fresh:
                yield fresh


@torch.inference_mode()
def _continued(writer: transformers.PreTrainedModel, given: torch.Tensor) -> torch.Tensor:
    """Each -1 is replaced by a sampled token."""
    for place in range(1, given.shape[1]):
        position = torch.full((1, 1), place - 1, device=given.device)
        logits = writer(given[:, place - 1 : place], position_ids=position, use_cache=False, place=place - 1).logits
        chances = (logits[:, 0] - logits[:, 0].amax(1, keepdim=True)).float()
        chances = torch.nn.functional.threshold_(chances, _RAREST, -torch.inf).exp_()
        given[:, place] = torch.where(given[:, place] < 0, torch.multinomial(chances, 1)[:, 0], given[:, place])
    return given


def _keep_keys_in_place(writer: transformers.PreTrainedModel, texts: int) -> None:
    """The library's own cache is copied at each token, which for thousands of texts is most of the work."""
    config = writer.config
    shape = (config.num_hidden_layers, 2, texts, config.num_key_value_heads, _TOKENS, config.head_dim)
    kept = torch.empty(shape, dtype=writer.dtype, device=writer.device)

    def attend(
        layer: torch.nn.Module, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, _: object, **told: int
    ) -> tuple[torch.Tensor, None]:
        keys, values = kept[layer.layer_idx, :, :, :, : told["place"] + 1]
        keys[:, :, -1:], values[:, :, -1:] = key, value
        sharing = query.reshape(texts, config.num_key_value_heads, -1, config.head_dim)
        return torch.nn.functional.scaled_dot_product_attention(sharing, keys, values).reshape(texts, 1, -1), None

    transformers.AttentionInterface.register("in_place", attend)
    writer.set_attn_implementation("in_place")
