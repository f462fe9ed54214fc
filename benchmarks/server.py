"""Throughput, latency and memory of `mtsp serve`, beside the library on the same texts.

    python benchmarks/server.py gum/dev.conllu

Each request is one passage of the corpus, with a name of its own so that no cache can hide growth.
The server and the library take turns, each with one thread for the model. Throughput is texts for
each CPU second of the whole process, because the clients run on the same machine.
"""

import argparse
import gc
import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import psutil

import mtsp
from mtsp.cli import COLLECTION_THRESHOLD

ROUNDS = 10
LIBRARY_TEXTS = 1000
"""The most that the library analyses in one round."""


def passages(corpus: str, tokens: int) -> Iterator[str]:
    """Whole sentences, as few as make up `tokens`."""
    for document in mtsp.read(corpus):
        start = 0
        for end in [*document.sentence_starts, len(document.words)]:
            if end - start >= tokens:
                yield document.text[document.word_starts[start] : document.word_ends[end - 1]]
                start = end


@contextmanager
def serving(model: str | None) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "mtsp", "serve", "--port", "0", "--threads", "1"]
    command += ["--model", model] if model else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            if not (line := process.stderr.readline()).startswith("Serving on"):
                sys.exit(line)
            yield psutil.Process(process.pid), int(line.rpartition(":")[2])
        finally:
            process.terminate()


def ask(port: int, route: str, texts: list[str]) -> list[float]:
    """One client's requests, one after the other, and the seconds that each took."""
    seconds, headers = [], {"Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for text in texts:
            body, started = json.dumps({"documents": [{"text": text}]}), time.perf_counter()
            connection.request("POST", f"/v1/{route}", body.encode(), headers)
            response = connection.getresponse()
            content = response.read()
            seconds.append(time.perf_counter() - started)
            if response.status != 200:
                raise RuntimeError(f"{response.status}: {content.decode()}")
    return seconds


def library(model: mtsp.Model, route: str, texts: list[str]) -> float:
    """The CPU seconds of one call for all the texts. Nothing is written."""
    started = time.process_time()
    for document in model.predict(texts, threads=1):
        if route == "resolve":
            document.resolved_text()
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--model")
    parser.add_argument("--route", choices=["predict", "resolve"], default="predict")
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--tokens", type=int, default=200, help="the least in a request")
    arguments = parser.parse_args()
    route, clients, size = arguments.route, arguments.clients, arguments.requests // ROUNDS
    pool, model = list(passages(arguments.corpus, arguments.tokens)), mtsp.load(arguments.model)
    gc.set_threshold(COLLECTION_THRESHOLD)  # As in the server.
    library(model, route, pool[:clients])

    total, latencies, memory = Counter[str](), [], []
    with serving(arguments.model) as (server, port), ThreadPoolExecutor(clients) as executor:
        for first in range(0, size * ROUNDS, size):
            texts = [f"{pool[n % len(pool)]} Ask Q{n}." for n in range(first, first + size)]
            cpu, wall = sum(server.cpu_times()[:2]), time.perf_counter()
            shares = [executor.submit(ask, port, route, texts[n::clients]) for n in range(clients)]
            latencies += [seconds for share in shares for seconds in share.result()]
            total.update(server=sum(server.cpu_times()[:2]) - cpu, wall=time.perf_counter() - wall)
            memory.append(server.memory_info().rss / 1e6)
            sample = texts[:LIBRARY_TEXTS]
            total.update(library=library(model, route, sample), texts=len(sample))

    served, direct = len(latencies) / total["server"], total["texts"] / total["library"]
    percentiles = statistics.quantiles(latencies, n=100)
    print(f"{len(latencies):,} requests to /v1/{route} from {clients} clients")
    print(f"Texts a CPU second: server {served:.0f}, library {direct:.0f}: {served / direct:.0%}")
    print(f"The server had {total['server'] / total['wall']:.0%} of a core")
    print(f"Latency: p50 {1000 * percentiles[49]:.0f} ms, p99 {1000 * percentiles[98]:.0f} ms")
    print("Resident MB after each tenth:", *(f"{own:.1f}" for own in memory))


if __name__ == "__main__":
    main()
