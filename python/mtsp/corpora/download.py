"""One file over HTTP, kept only if it has the expected checksum."""

import hashlib
import time
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from mtsp.atomic import replace_file
from mtsp.errors import DownloadError

PAUSES = (0.5, 2.0)
"""Seconds before each further attempt."""
TIMEOUT = 30.0
LARGEST = 50_000_000
_PASSING = (408, 429, 500, 502, 503, 504)
_FIX = "Run the command again: it keeps the files that have arrived. --mirror names another server."


def _is_whole(data: bytes, sha256: str) -> bool:
    return hashlib.sha256(data).hexdigest() == sha256


def _fetch(url: str, sha256: str) -> bytes:
    for pause in (*PAUSES, None):
        try:
            with urlopen(url, timeout=TIMEOUT) as response:
                data: bytes = response.read(LARGEST)
                missing = response.length if len(data) < LARGEST else 0
            if _is_whole(data, sha256):
                return data
            cause = "the transfer was cut off" if missing else "its checksum is not the pinned one"
        except HTTPError as error:
            error.close()
            cause = f"the server answered {error.code}"
            if error.code not in _PASSING:
                break
        except (OSError, HTTPException, ValueError) as error:
            cause = f"cannot download: {getattr(error, 'reason', error)!r}"
        if pause is not None:
            time.sleep(pause)
    raise DownloadError(cause, path=url, fix=_FIX)


def download(url: str, sha256: str, path: Path) -> None:
    """Put the file at `path`, unless it is there already."""
    if not (path.is_file() and _is_whole(path.read_bytes(), sha256)):
        data = _fetch(url, sha256)
        with replace_file(path) as temporary:
            temporary.write_bytes(data)
