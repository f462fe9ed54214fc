"""Train the bundled English model.

    mtsp data get gum --out gum
    python scripts/train_bundled.py gum --kb KB

KB is a knowledge base built from Wikipedia. It teaches the model to link, and stays out of it.
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import mtsp
from mtsp import Document, metrics
from mtsp.cli.display import training_progress
from mtsp.model.parameters import BUNDLED
from mtsp.model.storage import Contents

# The texts of GUM's other genres may not be used commercially.
GENRES = (
    *("academic", "bio", "conversation", "court", "interview"),
    *("news", "speech", "textbook", "vlog", "voyage"),
)
CREDIT = (
    "GUM 11, by Amir Zeldes and the GUM annotators (UniversalDependencies/UD_English-GUM, whose "
    "LICENSE.txt names them and the texts' sources). Linking was learned against a sample of "
    "Wikipedia and Wikidata, by their contributors. The word vectors were distilled from "
    "all-MiniLM-L6-v2, by the Sentence Transformers project (Apache-2.0)."
)
LICENCE = (
    "Apache-2.0, as mtsp. It holds weights, and no corpus text or knowledge-base table. GUM's "
    "annotations are CC BY 4.0, and the texts of these genres CC BY, CC BY-SA or public domain."
)
LIMITS = (
    "English only. It follows GUM's scheme: every referring noun phrase is a mention, named or "
    "not, and appositions and predicates corefer. It has seen no fiction, letters or how-to "
    "guides. Pronouns are resolved from surface cues, with no knowledge of the world, and the "
    "gender that it guesses from a name can be wrong. Check its output before acting on it."
)


def allowed(path: Path) -> list[Document]:
    return [document for document in mtsp.read(path) if document.id.split("_")[1] in GENRES]


def test_scores(model: mtsp.Model, test: list[Document]) -> dict[str, float]:
    bare = [replace(d, speakers=None, addressees=None, paragraph_starts=None) for d in test]
    found = list(model.predict(bare, mentions="detect"))
    scores = metrics.score(test, found, match="head", singletons=False)
    mentions = metrics.score(test, found, match="head")["mentions.f1"]
    return {
        "mentions.f1": round(mentions, 1),
        "coref.conll without singletons": round(scores.conll, 1),
        "type.accuracy": round(scores.accuracy(), 1),
        "link.f1": round(scores.link_f1, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gum", type=Path, help="the folder of train, dev and test.conllu")
    parser.add_argument("--kb", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=BUNDLED)
    parser.add_argument("--checkpoints", type=Path)
    arguments = parser.parse_args()

    # Aliases would be a table of the corpus's names.
    groups = [group for group in mtsp.Config().features.groups if group != "aliases"]
    with training_progress() as progress:
        model = mtsp.train(
            allowed(arguments.gum / "train.conllu"),
            dev=allowed(arguments.gum / "dev.conllu"),
            kb=arguments.kb,
            detect_mentions=True,
            features={"groups": groups},
            checkpoints=arguments.checkpoints,
            progress=progress,
        )
    scores = test_scores(model, list(mtsp.read(arguments.gum / "test.conllu")))

    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "model")
        model.save(folder)
        contents = Contents.read(folder)
        card = contents.description["card"]
        card["data"] = f"GUM's genres {', '.join(GENRES)}: {card['data']}"
        card["scores"] = {"GUM test, all 15 genres, from words alone, head match": scores}
        card |= {"credit": CREDIT, "licence": LICENCE, "limits": LIMITS}
        contents.write(folder)
        shutil.copytree(folder, arguments.out, dirs_exist_ok=True)
    print(scores)


if __name__ == "__main__":
    main()
