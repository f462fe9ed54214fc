"""What the command's own process spends on one table that a cluster shares.

    python benchmarks/sharing.py gum/train.conllu [--model accurate]

The documents' texts become the rows of a CSV file. The command's CPU time includes that of the
local scheduler, and bounds the number of workers that it can keep busy.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import mtsp
from mtsp.cluster import connect, stream


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    model = mtsp.load(arguments.model, kb="wikipedia")
    with TemporaryDirectory() as folder, connect("local", threads=2) as workers:
        table = Path(folder, "texts.csv")
        pl.DataFrame({"text": [own.text for own in mtsp.read(arguments.corpus)]}).write_csv(table)
        print("| Output | CPU seconds alone | With workers | Share |\n|---|---|---|---|")
        for name in "out.jsonl", "out.parquet":
            out, began = Path(folder, name), time.process_time()
            mtsp.write(model.predict(mtsp.read(table), threads=1), out)
            alone, expected = time.process_time() - began, out.read_bytes()
            began = time.process_time()
            stream.predict_file(model, [table], out, workers, format=None, reading={})
            shared = time.process_time() - began
            assert out.read_bytes() == expected
            print(f"| {name} | {alone:.2f} | {shared:.2f} | {shared / alone:.0%} |", flush=True)


if __name__ == "__main__":
    main()
