"""Any other causal model, and masked models, through transformers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from itertools import islice, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from rescorer.errors import ModelError
from rescorer.kernels import Array
from rescorer.lm.networks.architecture import markers_of
from rescorer.lm.networks.causal import CausalModel, Predictor, Window
from rescorer.lm.networks.checkpoint import Checkpoint
from rescorer.lm.networks.hub import ModelFiles
from rescorer.lm.networks.pretrained import USUAL_WINDOW, PretrainedModel, Request
from rescorer.lm.networks.subwords import Subwords
from rescorer.lm.networks.torch_runtime import device_named, torch_threads
from rescorer.lm.neural_base import Query
from rescorer.lm.protocol import Scores

_OLDER_TOKENIZER_FILES = ("vocab.json", "merges.txt", "vocab.txt", "tokenizer.model", "sentencepiece.bpe.model")
_TOKENS_PER_BATCH = 1024
_INPUTS_SORTED_TOGETHER = 512

_wanted_places: ContextVar[tuple[list[int], list[int]]] = ContextVar("wanted_places")


class ModelInput(NamedTuple):
    """One input, and the token to score at each of some places in it."""

    inputs: list[int]
    places: Sequence[int]
    targets: list[int]


def open_with_transformers(request: Request, files: ModelFiles, folder: Path) -> PretrainedModel:
    device = device_named(request.device)
    files.find("tokenizer_config.json")
    if not files.find("tokenizer.json") and not [file for file in _OLDER_TOKENIZER_FILES if files.find(file)]:
        raise ModelError(f"{files.name}: the model has no tokenizer.json")
    library: Any = transformers
    safely = {"local_files_only": True, "trust_remote_code": False}
    try:
        config = library.AutoConfig.from_pretrained(folder, **safely)
        masked = type(config) in library.MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)
        if config.is_encoder_decoder or not (masked or type(config) in library.MODEL_FOR_CAUSAL_LM_MAPPING):
            raise ValueError(f"a {config.model_type} model is neither causal nor masked")
        Checkpoint.find(files)  # the large download comes last
        tokenizer = library.AutoTokenizer.from_pretrained(folder, **safely)
        loader = library.AutoModelForMaskedLM if masked else library.AutoModelForCausalLM
        network, report = _quietly(loader.from_pretrained, folder, use_safetensors=True, output_loading_info=True)
        if report["missing_keys"]:  # transformers would fill them with random numbers
            raise ValueError(f"its weights lack {min(report['missing_keys'])}, so it is not a language model")
    except (OSError, ValueError, RuntimeError, ImportError, AttributeError) as error:
        raise ModelError(f"{files.name}: cannot be loaded ({str(error).strip().splitlines()[0]})") from None
    runner = _Runner(network.to(device, getattr(torch, request.precision)).eval(), request.name)
    return (MaskedModel if masked else TorchCausalModel)(request, runner, tokenizer)


def _quietly(load: Callable[..., Any], folder: Path, **options: Any) -> Any:
    logging: Any = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return load(folder, local_files_only=True, trust_remote_code=False, **options)
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


class _Runner:
    """Padded batches of inputs of like length."""

    def __init__(self, network: Any, name: str) -> None:
        self.network, self.name, self.config = network, name, network.config.get_text_config()
        positions = getattr(self.config, "max_position_embeddings", None)
        self.positions: int = positions if isinstance(positions, int) and positions > 0 else USUAL_WINDOW
        if (head := network.get_output_embeddings()) is not None:  # the widest layer runs only where it is wanted
            head.register_forward_pre_hook(lambda _, inputs: (inputs[0][_wanted_places.get()][None], *inputs[1:]))

    def scores(self, model_inputs: Iterable[ModelInput], threads: int | None) -> Iterator[Scores]:
        waiting = iter(model_inputs)
        while some := list(islice(waiting, _INPUTS_SORTED_TOGETHER)):
            order = sorted(range(len(some)), key=lambda index: len(some[index].inputs))
            answers: dict[int, Scores] = {}
            while order:
                batch = [order.pop() for _ in order[: max(_TOKENS_PER_BATCH // len(some[order[-1]].inputs), 1)]]
                chosen = [some[index] for index in batch]
                targets = [token for model_input in chosen for token in model_input.targets]
                scores = self.logprobs(chosen, threads)[range(len(targets)), targets].cpu().double().numpy()
                ends = np.cumsum([len(model_input.targets) for model_input in chosen])
                answers.update(zip(batch, np.split(scores, ends[:-1]), strict=True))
            yield from (answers[index] for index in range(len(some)))

    def logprobs(self, model_inputs: Sequence[ModelInput], threads: int | None) -> torch.Tensor:
        """(places, vocabulary). Padding goes on the right, where it shifts no position."""
        tokens, mask = np.zeros(
            (2, len(model_inputs), max(len(model_input.inputs) for model_input in model_inputs)), np.int64
        )
        for row, model_input in enumerate(model_inputs):
            tokens[row, : len(model_input.inputs)], mask[row, : len(model_input.inputs)] = model_input.inputs, 1
        rows = [row for row, model_input in enumerate(model_inputs) for _ in model_input.places]
        columns = [place for model_input in model_inputs for place in model_input.places]
        _wanted_places.set((rows, columns))
        with torch.inference_mode(), torch_threads(threads):
            inputs, attended = (torch.from_numpy(array).to(self.network.device) for array in (tokens, mask))
            logits = self.network(input_ids=inputs, attention_mask=attended).logits
            logits = logits[0] if logits.shape[:2] == (1, len(rows)) else logits[rows, columns]
            if logits.isnan().any():
                raise ModelError(f"{self.name}: the model gives NaN; its weights are damaged")
            return torch.log_softmax(logits.float(), -1)


class TorchCausalModel(CausalModel):
    def __init__(self, request: Request, runner: _Runner, tokenizer: Any) -> None:
        super().__init__(request, Subwords(tokenizer.backend_tokenizer), runner.config.vocab_size, runner.positions)
        self._runner = runner
        markers = {key: getattr(runner.config, key, None) for key in ("bos_token_id", "eos_token_id")}
        # A marker that the tokenizer's class made up lies past the weights.
        markers |= {key: named for key in markers if (named := getattr(tokenizer, key)) in range(self.vocabulary_size)}
        self.start_id, self.end_id = markers_of(markers, self.vocabulary_size)

    def _window_scores(self, windows: Iterable[Window], threads: int | None) -> Iterator[Scores]:
        model_inputs = (
            ModelInput(inputs, range(len(inputs) - len(targets), len(inputs)), targets) for inputs, targets in windows
        )
        return self._runner.scores(model_inputs, threads)

    def _predictor(self) -> Predictor:
        def predict(inputs: list[list[int]]) -> Array:
            model_inputs = [ModelInput(tokens, [len(tokens) - 1], []) for tokens in inputs]
            return self._runner.logprobs(model_inputs, self.threads).cpu().double().numpy()

        return predict


class MaskedModel(PretrainedModel):
    """Pseudo-log-likelihood (Salazar et al. 2020): the sum over tokens, each masked in turn. No end is scored."""

    scores_end = False

    def __init__(self, request: Request, runner: _Runner, tokenizer: Any) -> None:
        markers = tokenizer.cls_token_id, tokenizer.mask_token_id, tokenizer.sep_token_id
        if None in markers:
            raise ValueError("its tokenizer lacks a start, mask or separator token")
        self._runner, (self._opening_id, self._mask_id, self._closing_id) = runner, markers
        # RoBERTa's first two positions are never used.
        positions = min(runner.positions - 2, tokenizer.model_max_length)
        super().__init__(request, Subwords(tokenizer.backend_tokenizer), runner.config.vocab_size, positions)

    def words_between(self, before: str, after: str, count: int) -> list[str]:
        left, right = self.subwords.encode(before.rstrip(" ")), self.subwords.encode(after)
        model_input = self._masking([*left, self._mask_id, *right], len(left))
        [logprobs] = self._runner.logprobs([model_input], self.threads)
        likeliest = logprobs.topk(min(8 * count, len(logprobs))).indices.tolist()
        pieces = (self.subwords.decode_after([token]) for token in likeliest)
        return [piece.strip() for piece in pieces if piece.strip().isalnum() and (piece[0] == " " or not left)][:count]

    def _token_scores(self, queries: Iterable[Query], threads: int | None) -> Iterator[Scores]:
        texts, ahead = tee(self.subwords.encode_after(context, text, self.window // 2) for context, text, _ in queries)
        model_inputs = (model_input for history, tokens in ahead for model_input in self._maskings(history, tokens))
        scores = self._runner.scores(model_inputs, threads)
        for _, tokens in texts:
            yield np.concatenate([np.empty(0), *islice(scores, len(tokens))])

    def _maskings(self, history: list[int], tokens: list[int]) -> Iterator[ModelInput]:
        together = history + tokens
        return (self._masking(together, place) for place in range(len(history), len(together)))

    def _masking(self, tokens: list[int], place: int) -> ModelInput:
        """In a long text, the window is centred on the masked token."""
        room = self.window - 2
        begin = max(min(place - room // 2, len(tokens) - room), 0)
        inputs = [self._opening_id, *tokens[begin : begin + room], self._closing_id]
        self._check_ids(inputs)
        inputs[place - begin + 1] = self._mask_id
        return ModelInput(inputs, [place - begin + 1], [tokens[place]])
