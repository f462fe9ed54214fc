"""The sample files of tests/formats, and what their tests compare."""

import shutil
from pathlib import Path

import mtsp

SAMPLES = Path(__file__).parent / "formats" / "samples"
STORIES = {
    "story.jsonl": "jsonl",
    "offsets.jsonl": "jsonl",
    "story.conllu": "conllu",
    "story.conll": "conll2012",
    "story.jsonlines": "jsonlines",
    "brat.ann": "brat",
    "novel.ann": "litbank",
    "edl.tab": "tac",
    "story.tsv": "webanno",
    "news.apf.xml": "ace",
}
"""The files that hold the same story, and their formats."""
ALL = [*STORIES, "gaps.conllu", "french.conll"]


def one(path, **options):
    (document,) = mtsp.read(path, **options)
    return document


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def edited(folder, name, old, new):
    """A copy of all samples, and in it the file `name` with the first `old` replaced."""
    shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)
    assert old in sample(name)
    return save(folder / name, sample(name).replace(old, new, 1))


def clusters(document, key=lambda mention: (mention.start, mention.end)):
    found = {}
    for mention in document.mentions:
        found.setdefault(mention.cluster, []).append(key(mention))
    return sorted(map(sorted, found.values()))


def texts(document):
    return clusters(document, lambda mention: mention.text)
