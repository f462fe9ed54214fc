"""Word vectors from a pretrained transformer, run by onnxruntime on the CPU."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mtsp.errors import ModelError

WINDOW = 128
"""Word pieces in one window. Attention is quadratic, so short windows are much the cheapest."""
OVERLAP = 16
"""Word pieces at each inner edge of a window that serve only as context."""
_BATCH_PIECES = 2048


def _files(name: str) -> tuple[Path, Path]:
    """The ONNX graph and the tokenizer of a folder, or of a Hugging Face repository."""
    if Path(name).is_dir():
        graphs = [Path(name, "onnx", "model.onnx"), Path(name, "model.onnx")]
        graph, tokenizer = next(filter(Path.is_file, graphs), None), Path(name, "tokenizer.json")
        if graph is None or not tokenizer.is_file():
            raise ModelError(
                "is not an encoder",
                path=name,
                fix="The folder needs tokenizer.json, and model.onnx or onnx/model.onnx.",
            )
        return graph, tokenizer

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(file: str) -> Path:
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))

    try:
        return fetch("onnx/model.onnx"), fetch("tokenizer.json")
    except Exception as error:  # The hub's client raises many unrelated classes.
        raise ModelError(
            f"cannot get the encoder {name!r} ({type(error).__name__})",
            fix="Name a folder, or a Hugging Face model with onnx/model.onnx and tokenizer.json.",
        ) from error


def windows(length: int) -> Iterator[tuple[int, int, int, int]]:
    """Windows over `length` pieces, as (start, end, first kept, end of the kept)."""
    kept = 0
    while kept < length:
        start = max(0, kept - OVERLAP)
        end = min(length, start + WINDOW)
        keep_end = end if end == length else end - OVERLAP
        yield start, end, kept, keep_end
        kept = keep_end


class Encoder:
    """A frozen transformer, by Hugging Face name or local folder."""

    def __init__(self, name: str, threads: int = 0) -> None:
        try:
            import huggingface_hub  # noqa: F401
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError as error:
            raise ModelError(
                f"the encoder {name!r} needs {error.name}, which is not installed",
                fix="Install mtsp with its `encoder` extra.",
            ) from error
        graph, tokenizer = _files(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Both libraries raise bare exceptions.
            raise ModelError(f"cannot load the encoder: {error}", path=name) from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._inputs = {item.name for item in self._session.get_inputs()}
        framed = self._tokenizer.encode("a")
        text = [at for at, special in enumerate(framed.special_tokens_mask) if not special]
        self._before, self._after = framed.ids[: text[0]], framed.ids[text[-1] + 1 :]
        self.name = name
        with graph.open("rb") as file:
            self.checksum = hashlib.file_digest(file, "sha256").hexdigest()
        self.width: int = self._run([[framed.ids[text[0]]]]).shape[2]

    def vocabulary(self) -> list[str]:
        """The tokenizer's pieces, in its own order."""
        pieces: dict[str, int] = self._tokenizer.get_vocab()
        return sorted(pieces, key=pieces.__getitem__)

    def _run(self, rows: list[list[int]]) -> NDArray[np.float32]:
        """The last layer for rows of one length, so that no padding can change a result."""
        ids = np.array([self._before + row + self._after for row in rows], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {k: v for k, v in feed.items() if k in self._inputs})[0]
        if output.ndim != 3:
            raise ModelError("the encoder gives no vector for each token", path=self.name)
        first = len(self._before)
        return np.asarray(output[:, first : first + len(rows[0])], dtype=np.float32)

    def encode(self, texts: Sequence[Sequence[str]]) -> list[NDArray[np.float32]]:
        """For each list of words, a matrix with the mean of each word's pieces in context."""
        encodings = [
            self._tokenizer.encode(list(words), is_pretokenized=True, add_special_tokens=False)
            for words in texts
        ]
        pieces = [encoding.ids for encoding in encodings]
        owners = [np.array(encoding.word_ids, dtype=np.int64) for encoding in encodings]
        by_length: dict[int, list[tuple[int, int, int, int]]] = {}
        for text, ids in enumerate(pieces):
            for start, end, keep, keep_end in windows(len(ids)):
                by_length.setdefault(end - start, []).append((text, start, keep, keep_end))
        sums = [np.zeros((len(words), self.width), dtype=np.float32) for words in texts]
        for length, jobs in by_length.items():
            size = max(1, _BATCH_PIECES // length)
            for first in range(0, len(jobs), size):
                batch = jobs[first : first + size]
                output = self._run([pieces[text][at : at + length] for text, at, _, _ in batch])
                for vectors, (text, start, keep, keep_end) in zip(output, batch, strict=True):
                    kept = vectors[keep - start : keep_end - start]
                    np.add.at(sums[text], owners[text][keep:keep_end], kept)
        for total, owner in zip(sums, owners, strict=True):
            total /= np.maximum(np.bincount(owner, minlength=len(total)), 1)[:, None]
        return sums
