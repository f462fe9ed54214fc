from itertools import count

import pytest

import mtsp.kb


@pytest.fixture
def build(tmp_path):
    """Builds from sources given by content: text, bytes, or a folder as {file name: content}."""
    numbers = count(1)

    def write(path, content):
        if isinstance(content, dict):
            path.mkdir()
            for name, file in content.items():
                write(path / name, file)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(*contents, threads=1, **options):
        paths = [write(tmp_path / f"source{next(numbers)}", content) for content in contents]
        return mtsp.kb.build(paths, tmp_path / f"kb{next(numbers)}", threads=threads, **options)

    return run
