"""The pretrained transformer under a model: its files, fetched once and checked."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mtsp.errors import ModelError

WEIGHTS, TOKENIZER, CONFIG = "model.safetensors", "tokenizer.json", "config.json"


class Shape(NamedTuple):
    """What the weights do not show. The defaults are RoBERTa-base's."""

    heads: int = 12
    first_position: int = 2
    epsilon: float = 1e-5


def checksum(path: Path) -> str:
    with path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


class Base(NamedTuple):
    """A Hugging Face repository at one revision, or a folder without one, and the SHA-256 of each
    file that is needed.
    """

    name: str
    revision: str
    checksums: Mapping[str, str]

    def file(self, file: str, folder: Path | None = None) -> Path:
        """The file from `folder`, or from Hugging Face's cache, into which it is downloaded."""
        path = self._downloaded(file) if folder is None else folder / file
        if not path.is_file():
            raise ModelError(f"{folder} has no {file}", fix=self._by_hand())
        if checksum(path) != self.checksums[file]:
            raise ModelError(
                f"{path} is damaged, or is not the {file} of {self.name}",
                fix=f"Delete {path.resolve()} and try again. {self._by_hand()}",
            )
        return path

    def shape(self, folder: Path | None = None) -> Shape:
        """RoBERTa-base needs no `config.json`."""
        if CONFIG not in self.checksums:
            return Shape()
        own = json.loads(self.file(CONFIG, folder).read_bytes())
        first = 0 if own["model_type"] == "bert" else own.get("pad_token_id", 1) + 1
        return Shape(own["num_attention_heads"], first, own.get("layer_norm_eps", 1e-12))

    def _downloaded(self, file: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(self.name, file, revision=self.revision)
            if isinstance(cached, str):
                return Path(cached)
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        except Exception as error:  # The hub's client raises many unrelated classes.
            raise ModelError(
                f"the model needs {file} of {self.name}, which could not be downloaded "
                f"({type(error).__name__})",
                fix=f"Try again with a connection. {self._by_hand()}",
            ) from None

    def _by_hand(self) -> str:
        if not self.revision:
            return "Name the encoder's folder with --encoder, or with encoder= in mtsp.load."
        address = f"https://huggingface.co/{self.name}/tree/{self.revision}"
        return (
            f"Without one, fetch {' and '.join(self.checksums)} from {address}, put them in a "
            "folder, and name it with --encoder, or with encoder= in mtsp.load."
        )
