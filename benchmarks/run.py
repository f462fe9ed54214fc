"""Measures mtsp beside spaCy's en_core_web_sm, and prints Markdown tables. Unix only.

    python benchmarks/run.py [PART...] [--repeats N] [--gum FOLDER] [--kb KB]

docs/speed.md describes the method. The machine should be otherwise idle.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from importlib.metadata import version
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

from chart import conll, draw
from jobs import PEER

import mtsp
from mtsp import sample
from mtsp.document.text import tokenize

HERE = Path(__file__).absolute().parent
SHARED = HERE.parents[1] / "shared"
RELEASED = HERE.parent / "tests/compatibility/774f3a2/models/bundled"
PATIENCE = 60
"""A job is not repeated if that would take its runs past so many seconds."""
STAGES = (
    *("read", "tokenise", "network", "features", "candidates", "search"),
    *("answers", "NIL clusters", "write"),
)
BLAS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS")


def spread(values, form=".1f", unit=""):
    """The median, and the range if there is one."""
    middle = f"{statistics.median(values):{form}}{unit}"
    return f"{middle} ({min(values):{form}}–{max(values):{form}})" if len(values) > 1 else middle


def column(runs, key="wall", scale=1):
    return [run[key] * scale for run in runs]


def ratios(above, below):
    """Of the runs of one round. The shorter list is used again."""
    pairs = zip(cycle(above), cycle(below))
    return [a / b for a, b in islice(pairs, max(len(above), len(below)))]


def peak(runs):
    return f"{max(column(runs, 'peak')) / 1e6:,.0f}"


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


class Bench:
    """The inputs, each made when it is first needed, and the targets that have been measured."""

    def __init__(self, options, scratch):
        self.options, self.scratch, self.targets = options, scratch, []
        self.train, self.dev, self.test = (
            options.gum / f"{split}.conllu" for split in ("train", "dev", "test")
        )
        self.out = scratch / "out.jsonl"
        # Start-up is measured as in an installed package, which has its bytecode.
        self.environment = {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode"), **os.environ}
        self.environment |= {"PYTHONDONTWRITEBYTECODE": "", **dict.fromkeys(BLAS, "1")}

    def job(self, *arguments):
        """One run's figures, with the `whole` time of its process."""
        command = [sys.executable, str(HERE / "jobs.py"), *map(str, arguments)]
        began = time.perf_counter()
        result = subprocess.run(command, capture_output=True, text=True, env=self.environment)
        if result.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
        return json.loads(result.stdout.splitlines()[-1]) | {"whole": time.perf_counter() - began}

    def rounds(self, jobs):
        """Each job's runs. The jobs take turns, so that a drift in speed touches them alike."""
        runs = {name: [] for name in jobs}
        for _ in range(self.options.repeats):
            for name, own in runs.items():
                if not own or sum(column(own, "whole")) + own[-1]["whole"] <= PATIENCE:
                    own.append(self.job(*jobs[name]))
        return runs

    def target(self, name, values, *, least=None, most=None):
        middle = statistics.median(values)
        met = middle <= most if least is None else middle >= least
        wanted = f"at most {most}×" if least is None else f"at least {least}×"
        self.targets.append((name, wanted, spread(values, ".2f", "×"), "yes" if met else "**no**"))

    def predicting(self, source, *more, given=False, threads=1, out=None):
        """The job of predicting with the model for `given` mentions, or with `default`."""
        model = ("--model", self.model) if given else ()
        options = "--out", out or self.out, "--kb", self.kb, "--threads", threads
        return "predict", source, *options, *model, *more

    def texts(self, name, texts):
        lines = (json.dumps({"id": str(n), "text": text}) + "\n" for n, text in enumerate(texts))
        (self.scratch / name).write_text("".join(lines))
        return self.scratch / name

    @cached_property
    def kb(self):
        if (
            str(self.options.kb) == "wikipedia"
            or (self.options.kb / mtsp._core.KB_MANIFEST).is_file()
        ):
            return self.options.kb
        return mtsp.kb.build([self.options.kb], self.scratch / "kb").path

    @cached_property
    def documents(self):
        return list(mtsp.read([self.dev, self.test]))

    @cached_property
    def tokens(self):
        return sum(len(document.words) for document in self.documents)

    @cached_property
    def training_documents(self):
        return list(mtsp.read(self.train))

    @cached_property
    def training_file(self):
        return self.texts("train.jsonl", [document.text for document in self.training_documents])

    @cached_property
    def raw(self):
        return self.texts("raw.jsonl", [document.text for document in self.documents])

    @cached_property
    def conllu(self):
        mtsp.write(self.documents, self.scratch / "given.conllu")
        return self.scratch / "given.conllu"

    @property
    def training(self):
        return self.train, self.dev, self.kb, self.scratch

    @property
    def model(self):
        """The default model, trained on GUM's given mentions."""
        return self.options.model or self.trained()

    def trained(self):
        if not (self.scratch / "model").exists():
            self.job("train", *self.training)
        return self.scratch / "model"

    @cached_property
    def passes(self):
        self.trained()
        return self.job("oracle", *self.training, self.options.repeats)


def start(bench):
    """A new process on one paragraph."""
    paragraph = sample.STORY.read_text(encoding="utf-8").split("\n\n")[0]
    source = bench.texts("paragraph.jsonl", [paragraph])
    jobs = {
        f"spaCy `{PEER}`": ("peer", source),
        "`mtsp predict`": ("predict", source, "--out", bench.out),
        "`mtsp predict --kb`": bench.predicting(source),
    }
    for job in jobs.values():
        bench.job(*job)  # Leaves bytecode, and the files in the system's cache.
    rows = [
        (name, spread(column(runs, "whole"), ".2f"), peak(runs))
        for name, runs in bench.rounds(jobs).items()
    ]
    table("A new process on one paragraph", ("", "seconds", "peak MB"), rows)


def training(bench):
    """Training and its oracle passes."""
    runs = bench.rounds({"peer": ("peer", bench.training_file), "mtsp": ("train", *bench.training)})
    passes = bench.passes
    names = {"peer": "spaCy annotates train, one thread", "mtsp": "Training, two threads"}
    rows = [(names[name], spread(column(own)), peak(own)) for name, own in runs.items()]
    rows += [
        ("An oracle pass, one thread", spread(passes["one"], ".2f"), ""),
        ("An oracle pass, two threads", spread(passes["two"], ".2f"), ""),
    ]
    table(f"Training on GUM's {passes['documents']} documents", ("", "seconds", "peak MB"), rows)
    slower = ratios(column(runs["mtsp"]), column(runs["peer"]))
    bench.target("Training, two threads, against spaCy's time on that text", slower, most=4)
    gain = ratios(passes["one"], passes["two"])
    bench.target("Two threads against one, oracle passes", gain, least=1.7)


def models(bench):
    """File to file on GUM's training texts, and the chart of accuracy against speed."""
    peer, texts = f"spaCy `{PEER}`", bench.training_file
    options = "predict", texts, "--out", bench.out, "--threads", 1
    named = {"default": "default", "accurate": "accurate", "774f3a2's model": RELEASED}
    linked, given = "default, --kb wikipedia", "Given mentions, a joint model trained on GUM"
    jobs = {name: (*options, "--model", model) for name, model in named.items()}
    jobs |= {linked: bench.predicting(texts), given: bench.predicting(bench.train, given=True)}
    runs = bench.rounds({peer: ("peer", texts), **jobs})
    tokens = sum(len(document.words) for document in bench.training_documents)

    def gains(name, key="whole"):
        return ratios(column(runs[peer], key), column(runs[name], key))

    rows = [
        (
            name,
            spread([tokens / seconds for seconds in column(own, "whole")], ",.0f"),
            spread(gains(name), ".2f"),
            spread(gains(name, "wall"), ".2f"),
            peak(own),
        )
        for name, own in runs.items()
    ]
    header = "", "tokens/s", "× spaCy", "× spaCy, once loaded", "peak MB"
    table(f"File to file with start-up, one thread, {tokens:,} tokens", header, rows)
    for name, least in (linked, 15), (given, 22), ("accurate", 0.25):
        bench.target(f"{name}, against spaCy", gains(name), least=least)
    points = {name: (statistics.median(gains(name)), conll(own)) for name, own in named.items()}
    draw(points, bench.options.chart)


def stages(bench):
    """Where the time goes."""
    common = bench.out, bench.kb
    runs = bench.rounds(
        {
            "raw text, `default`": ("stages", bench.raw, *common),
            "given mentions, from CoNLL-U": ("stages", bench.conllu, *common, bench.model),
        }
    )

    def row(name, stages):
        def cost(run):
            return sum(run["stages"].get(stage, 0) for stage in stages) * 1e6 / bench.tokens

        return name, *(spread([*map(cost, own)]) for own in runs.values())

    rows = [*(row(stage, [stage]) for stage in STAGES), row("**all**", STAGES)]
    table("Time by stage", ("CPU µs a token", *runs), rows)


def scaling(bench):
    """Raw text on one thread and on two."""
    source = bench.training_file
    runs = bench.rounds({count: bench.predicting(source, threads=count) for count in (1, 2)})
    rows = [(count, spread(column(own), ".2f"), peak(own)) for count, own in runs.items()]
    table("Threads, once loaded", ("threads", "seconds", "peak MB"), rows)
    gain = ratios(column(runs[1]), column(runs[2]))
    bench.target("Two threads against one, raw text", gain, least=1.9)


def length(bench):
    """One document of 100,000 tokens, and one of a million."""
    book = "\n\n".join(document.text for document in bench.training_documents)
    book = "\n\n".join([book] * (1 + 6_000_000 // len(book)))
    ends, jobs = tokenize(book).ends, {}
    for words in 100_000, 1_000_000:
        path = bench.scratch / f"{words}.txt"
        path.write_text(book[: ends[words - 1]], encoding="utf-8")
        jobs[words] = bench.predicting(path, "--format", "text")
    runs = bench.rounds(jobs)
    rows = [(f"{words:,}", spread(column(own), ".2f"), peak(own)) for words, own in runs.items()]
    table("One long raw text, one thread", ("tokens", "seconds", "peak MB"), rows)
    longer = ratios(column(runs[1_000_000]), column(runs[100_000]))
    bench.target("One document ten times as long: time", longer, most=12)


def sentences(bench):
    """100,000 texts of one sentence, and the same words in long documents."""
    short, long = [], []
    for document in cycle(bench.training_documents):
        ends = [*document.sentence_starts[1:], len(document.words)]
        short += (
            document.span(*own).text for own in zip(document.sentence_starts, ends, strict=True)
        )
        long.append(document.text)
        if len(short) >= 100_000:
            break
    jobs = {
        len(own): bench.predicting(bench.texts(f"{len(own)}.jsonl", own)) for own in (short, long)
    }
    runs = bench.rounds(jobs)
    rows = [(f"{count:,}", spread(column(own), ".1f"), peak(own)) for count, own in runs.items()]
    table("The same words, one thread", ("texts", "seconds", "peak MB"), rows)
    longer = ratios(column(runs[len(short)]), column(runs[len(long)]))
    bench.target("Texts of one sentence, against long documents: time", longer, most=1.5)


def cluster(bench):
    """Two local workers, and the estimate for a hundred."""
    texts, folder, seconds = [document.text for document in bench.documents], "parts", []
    for number in range(bench.options.repeats):
        times = []
        # The smaller run pays for starting the cluster, which the difference leaves out.
        for files in 2, 10:
            (bench.scratch / folder).mkdir(exist_ok=True)
            paths = [bench.texts(f"{folder}/{at}.jsonl", texts) for at in range(files)]
            out = f"{bench.scratch}/partitions-{number}-{files}/"
            job = bench.predicting(*paths, "--cluster", "local", threads=2, out=out)
            times.append(bench.job(*job)["wall"])
        seconds.append(2 * (times[1] - times[0]) / (8 * len(texts)))
    passes, written = bench.passes, Path(out, "0.jsonl").stat().st_size / len(texts)
    hours = [each * 1e8 / 100 / 3600 for each in seconds]
    size = f"a raw text of {bench.tokens / len(texts):,.0f} tokens"
    rows = [
        (
            f"Predicting: one worker's time for {size}",
            spread([s * 1e3 for s in seconds], unit=" ms"),
        ),
        ("Predicting: JSON Lines written for it", f"{written / 1e3:.0f} kB"),
        ("**Estimate**: 100 million such texts on 100 workers", spread(hours, unit=" hours")),
        ("**Estimate**: their output", f"{written * 1e8 / 1e12:.1f} TB"),
        ("An oracle pass: weights to each worker", f"{passes['weights'] / 1e3:,.0f} kB"),
    ]
    for name, what in ("outputs", "outputs sent"), ("constraints", "the constraint returned"):
        each = passes[name] / passes["documents"] / 1e3
        rows.append((f"An oracle pass: {what}, for each document", f"{each:.1f} kB"))
    each = statistics.median(passes["one"]) / passes["documents"]
    sent = (passes["outputs"] + passes["constraints"]) / passes["documents"]
    rows += [
        ("An oracle pass: search, for each document", f"{each * 1e3:.1f} ms"),
        (
            "**Estimate**: a pass over 100 million documents on 100 workers",
            f"{each * 1e8 / 100 / 3600:.1f} hours of search, {sent * 1e8 / 1e12:.1f} TB sent",
        ),
    ]
    table("On a cluster", ("", "measured on two local workers, unless marked"), rows)


PARTS = {
    part.__name__: part
    for part in (start, models, training, stages, scaling, length, sentences, cluster)
}
OTHERS = {
    "trunk": lambda b: [sys.executable, HERE / "trunk.py", b.dev],
    "formats": lambda b: [sys.executable, HERE / "formats.py", b.dev],
    "documents": lambda b: [sys.executable, HERE / "documents.py", b.dev],
    "detection": lambda b: [
        *(sys.executable, HERE / "detection.py", b.train, b.dev, b.test, "--peer", PEER)
    ],
    "kb": lambda _: [sys.executable, HERE / "knowledge_base.py"],
    "criterion": lambda _: [
        "cargo",
        "bench",
        "--manifest-path",
        HERE.parent / "rust/benches/Cargo.toml",
    ],
}
"""Benchmarks with output of their own. They run only when they are named."""


def machine():
    name, details = platform.machine(), Path("/proc/cpuinfo")
    if details.exists() and "model name" in (text := details.read_text()):
        name = text.partition("model name")[2].splitlines()[0].strip("\t :")
    return (
        f"{name}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start; "
        f"Python {platform.python_version()}, mtsp {mtsp.__version__}, spaCy {version('spacy')}."
    )


def arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    choices = f"of {', '.join(PARTS)} (the default), and {', '.join(OTHERS)}; or all"
    parser.add_argument("parts", nargs="*", metavar="PART", help=choices)
    parser.add_argument("--repeats", type=int, default=3, metavar="N")
    for name, default, about in (
        ("--gum", SHARED / "corpora/gum", "what `mtsp data get gum` wrote"),
        ("--kb", Path("wikipedia"), "a knowledge base, or a source to build one from"),
        ("--model", None, "a model for given mentions, to save training one"),
    ):
        parser.add_argument(name, type=Path, default=default, metavar="FOLDER", help=about)
    parser.add_argument("--chart", type=Path, default=HERE.parent / "docs/chart.svg")
    options = parser.parse_args()
    options.parts = [*PARTS, *OTHERS] if options.parts == ["all"] else options.parts or [*PARTS]
    if unknown := set(options.parts) - {*PARTS, *OTHERS}:
        parser.error(f"there is no part {unknown.pop()!r}; choose {choices}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if set(options.parts) != {"criterion"}:
        if not (options.gum / "train.conllu").is_file():
            parser.error("GUM is missing: run `mtsp data get gum --out gum`, and give --gum gum")
        if not (options.kb.exists() or str(options.kb) == "wikipedia"):
            parser.error("a knowledge base is missing: name one with --kb")
        if not find_spec(PEER):
            parser.error(f"{PEER} is missing: run `{sys.executable} -m spacy download {PEER}`")
    return options


def main():
    options, began = arguments(), time.perf_counter()
    print(machine(), f"Medians of up to {options.repeats} runs, with their range.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for name in options.parts:
            print(f"[{time.perf_counter() - began:3.0f} s] {name}", file=sys.stderr)
            if name in PARTS:
                PARTS[name](bench)
            elif subprocess.run(OTHERS[name](bench)).returncode:
                sys.exit(f"the part {name} failed")
    if bench.targets:
        table("Targets", ("", "target", "measured", "met"), bench.targets)
    print(f"[{time.perf_counter() - began:3.0f} s] done", file=sys.stderr)


if __name__ == "__main__":
    main()
