"""The manual's examples run, in a folder that has the files that they name, and its links hold.

A comment after a `print` is what it must print. An example that needs what `ELSEWHERE` lists is
only parsed, which still finds a wrong command, flag or syntax.
"""

import ast
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

import mtsp
from mtsp import sample
from mtsp.cli import app
from trained import DEV, TEST, TRAIN

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ELSEWHERE = re.compile(
    # A network, other people's corpora, placeholders, or more time than a test has.
    r"cluster[ =]|--encoder|--fine-tune|accurate|data get|gum/|enwiki|English/|SOURCE"
    r"|mtsp experiment|mtsp serve"
)
LIBRARIES = ("spacy", "langchain_core", "llama_index")
pytestmark = pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [(own.info, own.content, own.map[0] + 1) for own in tokens if own.type == "fence"]


@pytest.fixture(scope="module")
def workspace(sample_kb, sample_model_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "data", folder / "data")
    shutil.copytree(sample_kb.path, folder / "my-kb")
    shutil.copytree(sample_model_folder, folder / "my-model")
    for name in "story.txt", "corpus/story.txt":
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(sample.STORY, folder / name)
    corpora = {"train.conllu": TRAIN[:8], "dev.conllu": DEV[:2], "test.conllu": TEST[:2]}
    corpora |= {"gold.conllu": TEST[:2], "predicted.jsonl": TEST[:2], "more.conll.gz": DEV[:1]}
    corpora["corrected/a.jsonl"] = TRAIN[:4]
    for name, documents in corpora.items():
        mtsp.write(documents, folder / name)
    (folder / "entities.csv").write_text("id,name\nP1,Renée Vik\nC1,Nordlicht\n", "utf-8")
    return folder


def parse_command(words):
    command, name = get_command(app), "mtsp"
    while hasattr(command, "commands") and not words[0].startswith("-"):
        name, *words = words
        command = command.commands[name]
    command.make_context(name, words)


def run_shell(text):
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith("mtsp "):
            words = shlex.split(line, comments=True)[1:]
            parse_command(list(words))
            if not ELSEWHERE.search(line):
                assert not app(words, standalone_mode=False), line


def run_python(text, names, where, capsys):
    tree = ast.parse(text)
    if ELSEWHERE.search(text):
        return
    for library in (library for library in LIBRARIES if library in text):
        pytest.importorskip(library)
    capsys.readouterr()
    exec(compile(tree, where, "exec"), names)
    printed = capsys.readouterr().out.splitlines()
    for expected in re.findall(r"^\s*print\(.*\)  # (.*)$", text, re.MULTILINE):
        assert expected in printed, where


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_a_pages_examples_run(page, workspace, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "work"))
    names = {"mtsp": mtsp}
    for language, text, line in blocks(page):
        if language == "sh":
            run_shell(text)
        elif language == "python":
            run_python(text, names, f"{page.name}, the block at line {line}", capsys)
        elif language == "json" and '"mentions"' in text:
            Path("example.jsonl").write_text(text.replace("\n", " "), "utf-8")
            assert next(mtsp.read("example.jsonl")).mentions


def anchors(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    titles = [own.content for last, own in pairwise(tokens) if last.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda p: p.name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
