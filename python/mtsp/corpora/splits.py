"""A corpus's files, joined into its training, development and test splits."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

from mtsp import formats
from mtsp.atomic import StrPath, check_replaceable, replace_folder
from mtsp.corpora.catalogue import CORPORA
from mtsp.document import Document
from mtsp.errors import ConfigError, OutputError

_MARKER = "SOURCE.txt"


def _litbank(paths: list[Path]) -> Iterator[Document]:
    for document in formats.read([path for path in paths if path.suffix == ".ann"]):
        document.id = document.id.removesuffix("_brat")
        for mention in document.mentions:
            mention.extra.clear()
        yield document


def get(
    name: str,
    out: StrPath | None = None,
    *,
    mirror: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Path]:
    """Download a corpus into the folder `out`, which is `name` by default; return its splits.

    `mirror` is an address under which the repository's files lie. `progress` is called with the
    number of files that have arrived and the number of all.
    """
    from mtsp.corpora.download import download

    if name not in CORPORA:
        raise ConfigError(f"there is no corpus {name!r}", fix=f"Choose {' or '.join(CORPORA)}.")
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise ConfigError(f"the mirror {mirror!r} is no address", fix="Start it with https://.")
    corpus, folder = CORPORA[name], Path(name if out is None else out)
    files = corpus.files
    splits = {file.split: folder / f"{file.split}{corpus.suffix}" for file in files}
    check_replaceable(folder, _MARKER)
    own = {_MARKER, *(path.name for path in splits.values())}
    if others := sorted(path.name for path in folder.glob("*") if path.name not in own):
        cause = f"holds {others[0]}, which a new download would remove"
        raise OutputError(cause, path=folder, fix="Choose another folder.")
    # Many corpora have a file of the marker's name; the licence in it shows whose these splits are.
    free = not any(map(Path.exists, splits.values()))
    if not (free or (folder / _MARKER).read_text("utf-8", "replace") == corpus.licence):
        raise OutputError(f"holds another corpus than {name}", path=folder, fix="Choose another.")

    arrived = folder.resolve().with_name(f".{folder.resolve().name}.download")
    for done, file in enumerate(files, 1):
        address = f"{(mirror or corpus.address).rstrip('/')}/{quote(file.path)}"
        download(address, file.sha256, arrived / file.path)
        if progress:
            progress(done, len(files))
    with replace_folder(folder, _MARKER) as temporary:
        for split, target in splits.items():
            paths = [arrived / file.path for file in files if file.split == split]
            if corpus.suffix == ".conllu":
                (temporary / target.name).write_bytes(b"".join(map(Path.read_bytes, paths)))
            else:
                formats.write(_litbank(paths), temporary / target.name)
        (temporary / _MARKER).write_text(corpus.licence, encoding="utf-8")
    shutil.rmtree(arrived, ignore_errors=True)
    return splits
