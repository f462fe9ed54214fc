"""Times building, opening and reading a knowledge base, each beside a plain peer. Unix only.

python benchmarks/knowledge_base.py [sample] [scale] [dumps] [--shared FOLDER] [--threads N]
"""

import argparse
import bz2
import gzip
import json
import lzma
import os
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from mtsp.kb import KnowledgeBase

SAMPLE = "kb/wikipedia-sample"
QUERIES = 200_000
# Assumed sizes of the full dumps, unpacked. They grow; scale the estimates to yours.
FULL_GB = {"Wikipedia": 110, "Wikidata": 1700}

# A child's peak memory starts from its parent's, so a small process starts each build.
MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU s, peak {self.memory / 1e6:,.0f} MB"


def build(source: Path, out: Path, threads: int) -> Cost:
    command = ["-m", "mtsp", "kb", "build", str(source), "--out", str(out), f"--threads={threads}"]
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-c", MEASURE, sys.executable, *command], capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(result.stderr)
    return Cost(time.perf_counter() - start, *map(float, result.stdout.split()))


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> list[float]:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return times


def spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def size(folder: Path) -> str:
    return f"{sum(file.stat().st_size for file in folder.iterdir()) / 1e6:,.0f} MB on disk"


def table(shared: Path, name: str) -> tuple[str, str]:
    """One of the sample's files: its header and its rows."""
    text = lzma.decompress((shared / SAMPLE / f"{name}.tsv.xz").read_bytes()).decode()
    header, _, rows = text.partition("\n")
    return header + "\n", rows


def sample(shared: Path, scratch: Path, threads: int) -> None:
    folder = scratch / "kb"
    cost = build(shared / SAMPLE, folder, threads)
    kb = KnowledgeBase(folder)
    print(f"build, {len(kb):,} entities: {cost}, {size(folder)}")
    opening = cpu_seconds(lambda: KnowledgeBase(folder), 7)
    print(f"open, from the page cache: {spread(opening, '.3f')} CPU s")

    aliases = [row.split("\t") for row in table(shared, "aliases")[1].split("\n") if row]
    queries = [row[0] for row in random.Random(1).sample(aliases, QUERIES)]
    # Drawn by row, an ambiguous name comes up more often, which makes this the hard case.
    found = statistics.mean(len(kb.lookup(query)) for query in queries)
    print(f"{QUERIES:,} queries, with {found:.1f} candidates on average")
    peer = sqlite3.connect(":memory:")
    peer.execute("create table aliases (alias text, id text, count integer)")
    peer.executemany("insert into aliases values (?, ?, ?)", aliases)
    peer.execute("create index by_alias on aliases (alias, count desc, id)")
    select = "select id, count from aliases where alias = ? order by count desc"
    lookups: dict[str, Callable[[str], object]] = {
        "KnowledgeBase.lookup": kb.lookup,
        "SQLite in memory": lambda query: peer.execute(select, (query,)).fetchall(),
    }
    rates = []
    for name, lookup in lookups.items():
        times = cpu_seconds(lambda lookup=lookup: sum(map(bool, map(lookup, queries))), 5)
        rates.append([QUERIES / seconds for seconds in times])
        print(f"lookups a CPU second, {name}: {spread(rates[-1], ',.0f')}")
    print(
        f"lookups against SQLite: {statistics.median(rates[0]) / statistics.median(rates[1]):.1f}x"
    )


def write_copies(shared: Path, folder: Path, copies: int) -> None:
    """The sample several times over, with a number after every id and alias."""
    folder.mkdir()
    for name, pattern, ending in [
        ("entities", r"(?m)^([^\t\n]+)", r"\1_{0}"),
        ("aliases", r"(?m)^([^\t\n]*)\t([^\t\n]*)", r"\1 {0}\t\2_{0}"),
        ("links", r"([|\t\n])", r"_{0}\1"),
    ]:
        header, rows = table(shared, name)
        template = re.sub(pattern, ending.format("\0"), rows)
        with (folder / f"{name}.tsv").open("w", encoding="utf-8") as file:
            file.write(header)
            file.writelines(template.replace("\0", str(copy)) for copy in range(copies))


def scale(shared: Path, scratch: Path, threads: int) -> None:
    costs, rows = [], table(shared, "aliases")[1].split("\n")
    names = [row.partition("\t")[0] for row in random.Random(1).sample(rows, 5000)]
    slips = [name[:3] + name[4:] for name in names if len(name) > 7]
    for copies in (1, 10):
        source, folder = scratch / f"source{copies}", scratch / f"kb{copies}"
        write_copies(shared, source, copies)
        costs.append(build(source, folder, threads))
        entities = len(KnowledgeBase(folder))
        opening = spread(cpu_seconds(lambda folder=folder: KnowledgeBase(folder), 3), ".3f")
        print(
            f"synthetic, {entities:,} entities: {costs[-1]}, {size(folder)}; open {opening} CPU s"
        )
        kb, ending = KnowledgeBase(folder), " 0"
        for kind, queries in ("names", [name + ending for name in names]), ("misspellings", slips):
            times = cpu_seconds(
                lambda kb=kb, own=queries: [kb.core.candidates(q, q.split()) for q in own], 3
            )
            print(f"candidates of {kind}: {min(times) / len(queries) * 1e6:.0f} µs each")
    print(f"ten times the entities: {costs[1].cpu / costs[0].cpu:.1f}x the CPU time")


def write_wikipedia(shared: Path, path: Path, copies: int = 12) -> None:
    """Real pages under new titles, 100 to a bzip2 stream as in the multistream dump."""
    real = next((shared / "formats/dumps").glob("enwiki-latest-*"))
    xml = bz2.decompress(real.read_bytes()).decode()
    pages = re.findall(r"(?s)<page>.*?</page>", xml)
    # In the full dump most links have a target, which makes work for the sorts.
    targets = sorted(
        {name[0].upper() + name[1:] for name in re.findall(r"\[\[(\w[\w ,.()-]*)", xml)}
    )
    stub = "<page><title>{}</title><ns>0</ns><revision><text/></revision></page>"
    pages = [page.replace("</title>", f" {n}</title>") for n in range(copies) for page in pages]
    pages += [stub.format(escape(target)) for target in targets]
    parts = ["\n".join(pages[at : at + 100]) for at in range(0, len(pages), 100)]
    parts = [xml[: xml.index("<page>")], *parts, "</mediawiki>\n"]
    path.write_bytes(b"".join(bz2.compress(part.encode()) for part in parts))


def write_wikidata(shared: Path, path: Path, copies: int = 60) -> None:
    """Real items under new ids."""
    lines = lzma.decompress((shared / "formats/dumps/wikidata-entities-head.json.xz").read_bytes())
    with gzip.open(path, "wb", compresslevel=3) as file:
        for copy in range(1, copies + 1):
            file.write(lines.removeprefix(b"[").replace(b'"id":"Q', b'"id":"Q%d000' % copy))


def dumps(shared: Path, scratch: Path, threads: int) -> None:
    def parse_xml(path: Path) -> None:
        with bz2.open(path) as file:
            for _, element in ElementTree.iterparse(file):
                element.clear()

    def parse_json(path: Path) -> None:
        with gzip.open(path) as file:
            for line in filter(bytes.strip, file):
                json.loads(line.rstrip(b",\n"))

    for name, write, unpack, parse in [
        ("Wikipedia", write_wikipedia, bz2.decompress, parse_xml),
        ("Wikidata", write_wikidata, gzip.decompress, parse_json),
    ]:
        path = scratch / name
        write(shared, path)
        megabytes = len(unpack(path.read_bytes())) / 1e6
        cost = build(path, scratch / "kb", threads)
        [peer] = cpu_seconds(lambda parse=parse, path=path: parse(path))
        hours = FULL_GB[name] * 1000 / (megabytes / cost.cpu) / 3600
        print(
            f"{name}, {megabytes:.0f} MB unpacked: {cost}; {megabytes / cost.cpu:.1f} MB a CPU "
            f"second, {cost.cpu / peer:.2f}x the time of only parsing it with Python's library; "
            f"estimate for {FULL_GB[name]:,} GB: {hours:.1f} CPU hours"
        )


PARTS = {part.__name__: part for part in (sample, scale, dumps)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    if not (options.shared / SAMPLE).is_dir():
        parser.error(f"{options.shared} has no {SAMPLE}; name its folder with --shared")
    print(f"{options.threads} of {os.cpu_count()} threads; load {os.getloadavg()[0]:.1f}")
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](options.shared, Path(scratch), options.threads)


if __name__ == "__main__":
    main()
