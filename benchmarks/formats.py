"""CPU time and memory of reading and writing, beside the `conllu` package and plain `json`.

python benchmarks/formats.py gum/train.conllu litbank/train.jsonl
"""

import json
import sys
import tempfile
import time
import tracemalloc
from collections import deque
from importlib.util import find_spec
from pathlib import Path

import mtsp

RUNS = 5


def exhaust(items):
    deque(items, maxlen=0)


def report(name, work, tokens):
    seconds = []
    for _ in range(RUNS):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    print(f"  {name:<36}{min(seconds) / tokens * 1e6:6.2f} µs a token")


def peer(path):
    with path.open(encoding="utf-8") as file:
        if path.suffix == ".conllu":
            import conllu

            exhaust(conllu.parse_incr(file))
        else:
            exhaust(map(json.loads, file))


def measure(path, out):
    tokens = sum(len(document.words) for document in mtsp.read(path))
    print(f"{path.name}: {tokens:,} tokens")
    report("read", lambda: exhaust(mtsp.read(path)), tokens)
    report("read, and write JSON Lines", lambda: mtsp.write(mtsp.read(path), out), tokens)
    report("read that JSON Lines", lambda: exhaust(mtsp.read(out)), tokens)
    if path.suffix != ".conllu":
        report("json.loads, unchecked", lambda: peer(path), tokens)
    elif find_spec("conllu"):
        report("conllu.parse_incr, no mentions", lambda: peer(path), tokens)
    tracemalloc.start()
    mtsp.write(mtsp.read(path), out)
    print(f"  {'peak of Python objects':<36}{tracemalloc.get_traced_memory()[1] / 1e6:6.1f} MB")
    tracemalloc.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for argument in sys.argv[1:]:
            measure(Path(argument), Path(folder) / "out.jsonl")
