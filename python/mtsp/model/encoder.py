"""Word vectors and attention from a pretrained transformer, run by onnxruntime on the CPU."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from mtsp import cancellation
from mtsp.errors import ModelError
from mtsp.extras import install_fix

Vectors = NDArray[np.float16]
Places = NDArray[np.intp]
Result = TypeVar("Result")
_Window = tuple[Vectors, Places, NDArray[np.uint32]]
"""The vectors of the kept pieces, the number of entries of each word, and those entries."""

WINDOW = 256
"""Word pieces in one window."""
BEFORE, AFTER = 40, 12
"""Word pieces at a window's inner edges that serve only as context. Antecedents lie before."""
FAINT = 0.02
"""Less attention than this is not kept."""

_LIBRARIES = (
    "onnxruntime",
    "onnx",
    "tokenizers",
    "huggingface_hub",
    "safetensors",
    "threadpoolctl",
)
_WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")
_FILES = (
    "Name a folder or a Hugging Face model with tokenizer.json, and either an ONNX export "
    "(model.onnx or onnx/model.onnx) or BERT's or RoBERTa's model.safetensors and config.json."
)
_ATTACHED = re.compile(r"[.,;:!?)\]%]+|n['’]t|['’](?:s|m|d|re|ve|ll)", re.IGNORECASE)
_LONGEST_WORD = 48
_REACH = 512


class Windows(NamedTuple):
    """How an encoder reads a text. A stored model needs the values that it was trained with."""

    pieces: int = WINDOW
    before: int = BEFORE
    after: int = AFTER
    faint: float = FAINT


_USUAL = Windows()


class Encoded(NamedTuple):
    """What an encoder makes of a list of words."""

    vectors: Vectors
    """For each word, the mean of its pieces in context."""
    starts: Places
    """Where each word's part of `attention` starts, and where the last one ends."""
    attention: NDArray[np.uint32]
    """From the high bits down: the distance to a word (10), the head (12), the weight (8)."""

    def attended(self, words: Places) -> tuple[Places, Places, Places, NDArray[np.float32]]:
        """All attention from `words`: from which word, to which, by which head, and how much."""
        counts = self.starts[words + 1] - self.starts[words]
        shifts = np.repeat(self.starts[words] - (np.cumsum(counts) - counts), counts)
        entries = self.attention[np.arange(len(shifts)) + shifts].astype(np.intp)
        sources, weights = np.repeat(words, counts), (entries & 255).astype(np.float32) / 255
        return sources, sources + (entries >> 20) - _REACH, entries >> 8 & 4095, weights


class _Pieces(NamedTuple):
    """Words as the tokenizer splits them. A piece may span words, and each word has one."""

    ids: list[int]
    first: Places
    end: Places
    """For each word, its first piece and the end of its last."""
    is_wordy: NDArray[np.bool_]
    """Whether it has a letter or digit. Attention from and to other words is not kept."""


def is_folder(name: str) -> bool:
    """Unlike `Path.is_dir`, it never raises, whatever the name."""
    return os.path.isdir(name)  # noqa: PTH112


def _file(name: str, file: str) -> Path | None:
    """A file of a folder, or of a Hugging Face repository. The cache is asked first."""
    if is_folder(name):
        return Path(name, file) if Path(name, file).is_file() else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except Exception:  # The hub's client raises many unrelated classes.
        return None


def _required(name: str, files: Sequence[str]) -> tuple[str, Path]:
    """The first of `files` that the encoder has."""
    for file in files:
        if (path := _file(name, file)) is not None:
            return file, path
    listed = " or ".join(files)
    cause = (
        f"the encoder {name!r} has no {listed}"
        if is_folder(name)
        else f"the encoder {name!r} is not a folder, and Hugging Face gives no {listed} for it"
    )
    raise ModelError(cause, fix=_FILES)


def require_extra(name: str) -> None:
    """Fail unless the libraries that run an encoder are installed."""
    try:
        for library in _LIBRARIES:
            import_module(library)
    except ImportError as error:
        raise ModelError(
            f"the encoder {name!r} needs {error.name}, which is not installed",
            fix=install_fix("encoder"),
        ) from None


def windows(length: int, sizes: Windows = _USUAL) -> Iterator[tuple[int, int, int, int]]:
    """Windows over `length` pieces, as (start, end, first kept, end of the kept)."""
    kept = 0
    while kept < length:
        start = max(0, kept - sizes.before)
        end = min(length, start + sizes.pieces)
        keep_end = end if end == length else end - sizes.after
        yield start, end, kept, keep_end
        kept = keep_end


def means(rows: Vectors, first: Places, end: Places) -> Vectors:
    """The mean of each range of rows."""
    result = rows[first]
    for at in np.flatnonzero(end - first > 1):
        result[at] = rows[first[at] : end[at]].mean(axis=0, dtype=np.float32)
    return result


class Encoder:
    """A frozen transformer, by Hugging Face name or local folder.

    Given the `checksum` that an encoder had, it refuses to be any other. Each run of the graph has
    one thread and no padding, so that no result depends on threads or on other texts. `last`
    asks for the last layer in place of a middle one, and for no attention.
    """

    def __init__(
        self, name: str, checksum: str | None = None, *, last: bool = False, sizes: Windows = _USUAL
    ) -> None:
        require_extra(name)
        import onnxruntime
        from tokenizers import Tokenizer

        from mtsp.model import onnx_export

        _, tokenizer = _required(name, ["tokenizer.json"])
        known = [file for file in _WEIGHTS if checksum and checksum.startswith(file)]
        file, weights = _required(name, known or _WEIGHTS)
        files = [weights, tokenizer]
        if not file.endswith(".onnx"):
            files.append(_required(name, ["config.json"])[1])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self.name, self._sizes = name, sizes
        try:
            self.checksum = f"{file} {_checksum(files)}"
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._tokenizer.no_padding()
            self._tokenizer.no_truncation()
            model = (
                onnx_export.built(weights, files[2], last)
                if files[2:]
                else onnx_export.tapped(weights, last)
            )
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            self._inputs = {item.name for item in self._session.get_inputs()}
            framed = self._tokenizer.encode("a")
            text = [at for at, special in enumerate(framed.special_tokens_mask) if not special]
            self._before, self._after = framed.ids[: text[0]], framed.ids[text[-1] + 1 :]
            self._filler: int = framed.ids[text[0]]
            # The longest window and the last id show now whether the files fit each other.
            vectors, attention = self._run([self._tokenizer.get_vocab_size() - 1] * sizes.pieces)
            _, self.width = vectors.shape
            self.heads: int = sum(len(layer) for layer in attention)
        except Exception as error:  # These libraries raise bare exceptions.
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
            raise ModelError(f"cannot load the encoder {name!r} ({cause})", fix=_FILES) from None
        if checksum not in (None, self.checksum):
            raise ModelError(
                f"the encoder {name!r} is not the one that the model was trained with",
                fix="Name that encoder with --encoder, or train the model again.",
            )

    def vocabulary(self) -> list[str]:
        """The tokenizer's pieces, in its own order."""
        pieces: dict[str, int] = self._tokenizer.get_vocab()
        return sorted(pieces, key=pieces.__getitem__)

    def _run(self, pieces: list[int]) -> tuple[NDArray[Any], list[NDArray[Any]]]:
        """The vectors and each layer's attention."""
        ids = np.array([self._before + pieces + self._after], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vectors, *attention = self._session.run(None, {name: feed[name] for name in self._inputs})
        own = slice(len(self._before), len(self._before) + len(pieces))
        return vectors[0, own, :], [layer[0, :, own, own] for layer in attention]

    def _pieces(self, words: Sequence[str]) -> _Pieces:
        """The words are joined much as in print, which is what the encoder was trained on."""
        spaced = [("" if _ATTACHED.fullmatch(w) else " ") + w[:_LONGEST_WORD] for w in words]
        text = "".join(spaced).encode(errors="replace").decode()
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        ids = encoding.ids or [self._filler]
        offsets = np.array(encoding.offsets, np.intp).reshape(-1, 2)
        bounds = np.cumsum([0, *map(len, spaced)])
        first = np.minimum(np.searchsorted(offsets[:, 1], bounds[:-1], "right"), len(ids) - 1)
        end = np.maximum(np.searchsorted(offsets[:, 0], bounds[1:]), first + 1)
        return _Pieces(ids, first, end, np.array([any(map(str.isalnum, w)) for w in words], bool))

    def _window(self, pieces: _Pieces, window: tuple[int, int, int, int]) -> _Window:
        start, end, keep, keep_end = window
        vectors, attention = self._run(pieces.ids[start:end])
        kept = vectors[keep - start : keep_end - start].astype(np.float16)
        words = np.arange(*np.searchsorted(pieces.first, [keep, keep_end]))
        if not attention:
            return kept, np.zeros(len(words), np.intp), np.empty(0, np.uint32)
        owners = np.searchsorted(pieces.end[:-1], np.arange(start, end), "right")
        distances = owners - words[:, None]
        wanted = pieces.is_wordy[words, None] & pieces.is_wordy[owners]
        wanted &= (distances != 0) & (np.abs(distances) < _REACH)
        places = pieces.first[words] - start
        weights = np.hstack([layer.transpose(1, 0, 2)[places] for layer in attention])
        found = np.flatnonzero((weights >= self._sizes.faint) & wanted[:, None])
        word, head, piece = np.unravel_index(found, weights.shape)
        levels = np.rint(255 * weights[word, head, piece]).astype(np.intp)
        entries = (distances[word, piece] + _REACH) << 20 | head << 8 | levels
        return kept, np.bincount(word, minlength=len(words)), entries.astype(np.uint32)

    def encode(self, texts: Sequence[Sequence[str]], threads: int = 1) -> list[Encoded]:
        """Each list of words, read in overlapping windows."""
        split, results = [self._pieces(words) for words in texts], []
        start = np.empty((0, self.width), np.float16), np.zeros(1, np.intp), np.empty(0, np.uint32)
        with cancellation.workers(threads) as executor:
            answers = [
                executor.map(partial(self._window, own), windows(len(own.ids), self._sizes))
                if len(own.first)
                else ()
                for own in split
            ]
            for own, answer in zip(split, answers, strict=True):
                columns = zip(start, *_awaited(answer), strict=True)
                vectors, counts, entries = map(np.concatenate, columns)
                results.append(
                    Encoded(means(vectors, own.first, own.end), counts.cumsum(), entries)
                )
        return results

    def summarise(self, texts: Sequence[tuple[str, str]], limit: int, threads: int = 1) -> Vectors:
        """For each name and description, the mean of the name's pieces and the mean of all pieces.

        Only the first `limit` pieces are read.
        """
        split = [
            [
                self._tokenizer.encode(part[: 12 * limit], add_special_tokens=False).ids
                for part in (f" {name}", f": {about}" if about else "")
            ]
            for name, about in texts
        ]
        rows = [(name + about)[:limit] or [self._filler] for name, about in split]
        result = np.empty((len(texts), 2, self.width), np.float16)

        def read(at: int) -> None:
            vectors, _ = self._run(rows[at])
            result[at] = vectors[: len(split[at][0]) or 1].mean(axis=0), vectors.mean(axis=0)

        with cancellation.workers(threads) as executor:
            _awaited(executor.map(read, range(len(rows))))
        return result


def _awaited(results: Iterable[Result]) -> list[Result]:
    """The results of other threads, for as long as anyone waits for this one."""
    done = []
    for result in results:
        cancellation.check()
        done.append(result)
    return done


def _checksum(files: Sequence[Path]) -> str:
    digests = []
    for path in files:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest()
