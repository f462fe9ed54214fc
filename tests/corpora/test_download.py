import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mtsp
from corpus_files import clusters, one, sample, save
from mtsp import corpora
from mtsp.errors import ConfigError, DownloadError, OutputError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name, server = self.path[1:], self.server
        server.requests.append(name)
        fault = server.faults[name].pop() if server.faults.get(name) else None
        if fault == "stall":
            server.finished.wait(5)
        if fault in ("drop", "stall"):
            return
        if fault == "busy" or name not in server.files:
            self.send_error(503 if fault else 404)
            return
        body = server.files[name].swapcase() if fault == "altered" else server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:20] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("mtsp.corpora.download.PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {}, {}, []
        server.finished = threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def publish(server, tmp_path_factory, monkeypatch):
    """Serves `(split, path, bytes)` files as a corpus, and returns the call that gets it."""

    def run(name, files):
        server.files = {path: data for _, path, data in files}
        splits = {}
        for split, path, data in files:
            splits.setdefault(split, {})[path] = hashlib.sha256(data).hexdigest()
        manifest = save(tmp_path_factory.mktemp("manifest") / "a", json.dumps(splits))
        monkeypatch.setitem(
            corpora.CORPORA, name, corpora.CORPORA[name]._replace(manifest=manifest)
        )
        return lambda out: corpora.get(name, out, mirror=server.address)

    return run


STORY, GAPS = sample("story.conllu").encode(), sample("gaps.conllu").encode()
FILES = [("train", "s/b.conllu", STORY), ("train", "s/a.conllu", GAPS), ("dev", "dev.conllu", GAPS)]


def test_files_are_joined_in_the_order_of_the_manifest(publish, tmp_path):
    splits = publish("gum", FILES)(tmp_path / "gum")
    assert {name: path.read_bytes() for name, path in splits.items()} == {
        "train": STORY + GAPS,
        "dev": GAPS,
    }
    assert "non-commercial" in (tmp_path / "gum" / "SOURCE.txt").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["gum"]


def test_litbank_is_converted(publish, tmp_path):
    files = [("dev", f"tsv/1_brat{s}", sample(f"novel{s}").encode()) for s in (".txt", ".ann")]
    document = one(publish("litbank", files)(tmp_path / "out")["dev"])
    assert (document.id, clusters(document)[1]) == ("1", [(3, 4), (7, 9)])
    assert one(tmp_path / "out") == document


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut", "cut off"),
        ("altered", "checksum"),
        ("busy", "503"),
        ("drop", "cannot download"),
        ("stall", "timed out"),
    ],
)
def test_a_broken_transfer_is_retried_and_resumed(
    fault, cause, publish, server, tmp_path, monkeypatch
):
    if fault == "stall":
        monkeypatch.setattr("mtsp.corpora.download.TIMEOUT", 0.25)
    get, out = publish("gum", FILES), tmp_path / "gum"
    save(out / "SOURCE.txt", "earlier")
    server.faults = {"dev.conllu": [fault] * 4}
    with pytest.raises(DownloadError, match=f"dev.conllu: .*{cause}"):
        get(out)
    assert [path.read_text() for path in out.iterdir()] == ["earlier"]
    server.requests.clear()
    assert get(out)["dev"].read_bytes() == GAPS
    assert set(server.requests) == {"dev.conllu"}


def test_bad_requests_fail_before_any_download(publish, server, tmp_path):
    save(tmp_path / "SOURCE.txt", "")
    save(tmp_path / "notes.txt", "mine")
    with pytest.raises(OutputError, match=r"notes\.txt"):
        publish("gum", FILES)(tmp_path)
    with pytest.raises(ConfigError, match="gum or litbank"):
        corpora.get("ace", tmp_path / "ace", mirror=server.address)
    assert not server.requests


def test_the_command_shows_the_licence_and_names_a_missing_file(cli, server, tmp_path):
    result = cli(
        "data", "get", "gum", "--out", tmp_path / "a", "--mirror", server.address, status=2
    )
    assert "CC BY-NC-SA" in result.stdout
    assert "GUM_academic_art.conllu: the server answered 404" in result.stderr
    assert len(server.requests) == 1


def test_litbanks_real_files_give_the_shared_split(publish, shared, tmp_path):
    files, folder = [], shared / "formats" / "litbank-upstream"
    for file in corpora.CORPORA["litbank"].files:
        if file.split == "dev":
            files.append(("dev", file.path, (folder / file.path.rpartition("/")[2]).read_bytes()))
            assert hashlib.sha256(files[-1][2]).hexdigest() == file.sha256
    ours = mtsp.read(publish("litbank", files)(tmp_path / "out")["dev"])
    assert list(ours) == list(mtsp.read(shared / "corpora" / "litbank" / "dev.jsonl"))
