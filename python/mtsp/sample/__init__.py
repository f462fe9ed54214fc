"""A small model-labelled corpus and knowledge base about invented people, companies and places.

It shows that training and prediction run. Its scores say nothing about accuracy.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
TRAIN = FOLDER / "train.jsonl"
DEV = FOLDER / "dev.jsonl"
TEST = FOLDER / "test.jsonl"
KB = FOLDER / "kb"
"""The tables that `mtsp kb build` reads, not a built knowledge base."""
STORY = FOLDER / "story.txt"
