"""Finds the pretrained transformer that a user names, and pins its files."""

import json
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download

from mtsp.errors import ModelError
from mtsp.model.encoder import is_folder
from mtsp.model.transformer.base import CONFIG, TOKENIZER, WEIGHTS, Base, checksum

_KINDS = "bert", "roberta", "xlm-roberta", "camembert"
_POSITIONS = 512
_FIX = (
    f"Name a folder or a Hugging Face model that has {CONFIG}, {TOKENIZER} and {WEIGHTS} "
    "of a BERT or a RoBERTa, such as FacebookAI/xlm-roberta-base."
)


class Found(NamedTuple):
    """An encoder, its folder unless it is downloaded, and the number of its layers."""

    base: Base
    folder: Path | None
    layers: int


def _file(name: str, file: str, revision: str | None) -> Path:
    if is_folder(name):
        if not Path(name, file).is_file():
            raise ModelError(f"the encoder {name!r} has no {file}", fix=_FIX)
        return Path(name, file)
    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The hub's client raises many unrelated classes.
        cause = f"the encoder {name!r} is not a folder, and Hugging Face gives no {file} for it"
        raise ModelError(f"{cause} ({type(error).__name__})", fix=_FIX) from None


def _layers(name: str, path: Path) -> int:
    """Refuses what the graph of `mtsp.model.transformer` would compute wrongly."""
    try:
        config = json.loads(path.read_bytes())
        fits = (
            config["model_type"] in _KINDS
            and config.get("hidden_act", "gelu") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and config["max_position_embeddings"] >= _POSITIONS
            and min(config["num_attention_heads"], config["num_hidden_layers"]) > 1
        )
    except (ValueError, KeyError, TypeError):
        fits = False
    if not fits:
        raise ModelError(f"the encoder {name!r} is of a kind that cannot be tuned", fix=_FIX)
    return int(config["num_hidden_layers"])


def find(name: str) -> Found:
    """The encoder in the folder `name`, or the latest revision of that repository."""
    config, folder = _file(name, CONFIG, None), Path(name) if is_folder(name) else None
    # The cache keeps each revision in a folder of its name.
    layers, revision = _layers(name, config), "" if folder else config.parent.name
    files = CONFIG, TOKENIZER, WEIGHTS
    checksums = {file: checksum(_file(name, file, revision)) for file in files}
    return Found(Base(folder.name if folder else name, revision, checksums), folder, layers)
