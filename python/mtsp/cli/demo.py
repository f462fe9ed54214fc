"""`mtsp demo`."""

from pathlib import Path
from typing import Annotated

import typer

import mtsp
from mtsp import sample
from mtsp.cli.display import training_progress


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("demo-output"),
) -> None:
    """Train, predict and evaluate on a small sample, and run the default model on a story."""
    kb = mtsp.kb.build(sample.KB, out / "kb")
    with training_progress() as progress:
        model = mtsp.train(
            mtsp.read(sample.TRAIN), dev=mtsp.read(sample.DEV), kb=kb, progress=progress
        )
    model.save(out / "model")
    test = list(mtsp.read(sample.TEST))
    predicted = list(model.predict(test))
    mtsp.write(predicted, out / "predicted.jsonl")
    report = mtsp.evaluate(test, predicted, kb=kb)
    report.write(out / "report")
    print(report)
    print("The sample is tiny and model-labelled: these scores say nothing about accuracy.\n")

    story = mtsp.load(kb=kb)(next(mtsp.read(sample.STORY)))
    mtsp.write([story], out / "story.html")
    print(f"The bundled model finds these entities in {sample.STORY.name}:")
    for entity in story.entities:
        if len(entity.mentions) > 1 or entity.link:
            texts = ", ".join(mention.text for mention in entity.mentions)
            print(f"  {entity.name} ({entity.type}, {entity.link or 'no link'}): {texts}")
    print(f"\nOpen {out / 'story.html'} and {out / 'report' / 'report.html'} in a browser.")
