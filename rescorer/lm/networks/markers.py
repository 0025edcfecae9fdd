"""The tokens that start and end a text, as a model's tokenizer names them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rescorer.lm.networks.hub import DamagedFileError, ModelFiles, UnavailableError, read_json


def marker_ids(files: ModelFiles, tokenizer: Path, usual: Mapping[str, str]) -> dict[str, int]:
    """`bos_token_id` and `eos_token_id`, where known. They outrank config.json, which often has defaults."""
    if files.commit is not None:  # the pinned model's files agree
        return {}
    settings = dict[str, object](usual)
    for name in ("special_tokens_map.json", "tokenizer_config.json"):
        path = None
        with suppress(UnavailableError):  # a model that was cached without them still loads offline
            path = files.find(name)
        settings |= read_json(path) if path else {}
    try:
        ids = {token["content"]: token["id"] for token in read_json(tokenizer).get("added_tokens") or ()}
    except (KeyError, TypeError):
        raise DamagedFileError.of(tokenizer, "tokenizer") from None
    found = {}
    for key in usual:
        marker = settings[key]
        text = marker.get("content") if isinstance(marker, dict) else marker
        if isinstance(text, str) and text in ids:
            found[f"{key}_id"] = ids[text]
    return found
