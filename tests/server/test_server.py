"""The routes and the limits, against servers that these tests start on loopback."""

import json
import logging
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest
from hypothesis import given, settings

from mtsp.errors import ConfigError, InputError
from mtsp.formats.jsonl import to_record

httpx, uvicorn, schemathesis = map(pytest.importorskip, ["httpx", "uvicorn", "schemathesis"])
server = pytest.importorskip("mtsp.server")

TEXT = "Ada left London. She wrote."
JSON = {"Content-Type": "application/json"}
WAIT = 60


class Watched:
    """A model that records its batches, waits at a gate, and fails on request."""

    def __init__(self, model):
        self.model, self.batches = model, []
        self.entered, self.gate = threading.Event(), threading.Event()

    def __getattr__(self, name):
        return getattr(self.model, name)

    def __call__(self, text):
        return self.model(text)

    def predict(self, texts, **options):
        self.batches.append(texts)
        self.entered.set()
        assert self.gate.wait(WAIT)
        if failing := [text for text in texts if text.startswith("fail")]:
            raise RuntimeError(failing[0])
        return self.model.predict(texts, **options)


@contextmanager
def serving(model, **limits):
    limits = server.Limits(**limits)
    app = server.create_app(model, threads=1, limits=limits)
    running = uvicorn.Server(uvicorn.Config(app, http="h11", ws="none", log_config=None))
    with server.running._listening("127.0.0.1", 0, limits.stall_seconds) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
        thread = threading.Thread(target=running.run, args=[[listener]], daemon=True)
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, timeout=WAIT, trust_env=False) as client:
                yield client
        finally:
            running.should_exit = True
            thread.join(WAIT)


@pytest.fixture(scope="module")
def client(frozen_model):
    with serving(frozen_model) as client:
        yield client


@pytest.fixture(scope="module")
def description(client):
    return schemathesis.openapi.from_url(str(client.base_url.join("/openapi.json")))


def body(*texts):
    return {"documents": [{"text": text} for text in texts]}


def begin(port, header, data=b""):
    """A connection on which a request has been sent as far as `data`."""
    connection = socket.create_connection(("127.0.0.1", port), WAIT)
    head = f"POST /v1/predict HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n{header}"
    connection.sendall(f"{head}\r\n\r\n".encode() + data)
    return connection


def sent(port, request):
    """The same for a whole request, once the server has taken it in."""
    data = json.dumps(request).encode()
    connection = begin(
        port, f"Content-Length: {len(data)}\r\nExpect: 100-continue\r\nConnection: close"
    )
    assert b" 100 " in connection.recv(1000)
    connection.sendall(data)
    return connection


def answer(connection):
    with connection, connection.makefile("rb") as file:
        head, _, content = file.read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(content)


def test_a_prediction_is_the_librarys_as_json_lines_hold_it(client, frozen_model):
    texts = [TEXT, "", "🎉 Zoë met Ada. She\0 smiled."]
    request = body(*texts)
    request["documents"][0]["id"] = "first"
    expected = list(frozen_model.predict(texts))
    expected[0].id = "first"
    found = client.post("/v1/predict", json=request).json()
    assert found == {"documents": json.loads(json.dumps(list(map(to_record, expected))))}


def test_resolving_gives_the_text_and_its_changes_and_takes_options(client):
    (found,) = client.post("/v1/resolve", json=body(TEXT)).json()["documents"]
    (change,) = found["replacements"]
    assert (found["id"], found["text"]) == ("0", "Ada left London. Ada wrote.")
    assert (change["start_char"], change["end_char"], change["source"]["text"]) == (17, 20, "Ada")
    for options in {"min_confidence": 1}, {"passages": "paragraphs"}:
        (found,) = client.post("/v1/resolve", json=body(TEXT) | options).json()["documents"]
        assert found["text"] == TEXT


@pytest.mark.parametrize(
    ("content", "status", "field"),
    [
        (b"{}", 422, "documents"),
        (b"", 422, "body"),
        (b"[]", 422, "body"),
        (b'{"documents": [{"text": "secret"}, {"text": 3}]}', 422, "documents[1].text"),
        (b'{"documents": [{"id": "secret"}]}', 422, "documents[0].text"),
        (b'{"documents": [{"text": "secret \\ud800"}]}', 422, "documents[0].text"),
        (b'{"documents": [{"text": "secret", "id": []}]}', 422, "documents[0].id"),
        (b'{"documents": [], "min_confidence": NaN}', 422, "min_confidence"),
        (b'{"documents": [], "noun": false}', 422, "noun"),
        (b'{"documents": [], "\\ud800": 1}', 422, None),
        (json.dumps(body(*[""] * 1001)).encode(), 422, "documents"),
        (b'{"documents": [{"text": "secret', 400, "body"),
        (b'{"documents": [{"text": "secret \xff"}]}', 400, "body"),
        (b"[" * 100_000, 400, "body"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_a_malformed_request_is_refused_by_its_field(content, status, field, client):
    response = client.post("/v1/resolve", content=content, headers=JSON)
    assert response.status_code == status and "secret" not in response.text
    assert field in (None, response.json()["field"])


def test_json_sent_as_a_form_is_told_which_header_it_lacks(client):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    response = client.post("/v1/predict", content=json.dumps(body(TEXT)), headers=headers)
    assert (response.status_code, response.json()["field"]) == (415, "Content-Type")


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
@pytest.mark.parametrize("route", ["/v1/predict", "/v1/resolve"])
def test_a_route_keeps_to_its_description(route, mode, description):
    @given(description[route]["POST"].as_strategy(generation_mode=mode))
    @settings(max_examples=25)
    def check(case):
        case.call_and_validate()

    check()


def test_health_keeps_to_its_description(description):
    response = description["/health"]["GET"].Case().call_and_validate()
    assert (response.status_code, response.json()["links"]) == (200, False)


def test_a_large_or_stalled_body_is_refused_before_it_ends(frozen_model):
    with serving(frozen_model, max_bytes=100, stall_seconds=0.2) as client:
        port, chunk = client.base_url.port, b"40\r\n" + b" " * 64 + b"\r\n"
        for header, data, status in [
            ("Content-Length: 101", b"", b"413"),
            ("Transfer-Encoding: chunked", chunk * 2, b"413"),
            ("Content-Length: 100", b"{", b"408"),
        ]:
            with begin(port, header, data) as connection:
                assert connection.recv(100).split()[1] == status
        for headers in {}, {"Connection": "close"}:
            connection = HTTPConnection("127.0.0.1", port, WAIT)
            connection.request("POST", "/v1/predict", b" " * 8_000_000, headers)
            assert connection.getresponse().status == 413
            connection.close()
        fitting = json.dumps(body(TEXT)).ljust(100)
        assert client.post("/v1/predict", content=fitting, headers=JSON).status_code == 200


@pytest.mark.skipif(sys.platform != "linux", reason="needs TCP_USER_TIMEOUT")
def test_a_client_that_does_not_read_keeps_its_place_until_it_is_dropped(frozen_model):
    with (
        serving(frozen_model, max_requests=1, stall_seconds=3) as client,
        sent(client.base_url.port, body("x" * 900_000)) as connection,
    ):
        assert b" 200 " in connection.recv(100)
        deadline, statuses = time.monotonic() + WAIT, []
        while 200 not in statuses and time.monotonic() < deadline:
            statuses.append(client.post("/v1/predict", json=body(TEXT)).status_code)
            time.sleep(0.2)
        assert (statuses[0], statuses[-1]) == (503, 200)


def test_waiting_requests_form_one_batch_and_further_ones_get_503(frozen_model):
    model = Watched(frozen_model)
    requests = [body("Nadia Vik sang."), body("Oslo is far. Nadia Vik sang.", TEXT), body(TEXT)]
    with serving(model, max_requests=4) as client:
        first = sent(client.base_url.port, body(TEXT))
        assert model.entered.wait(WAIT)
        waiting = [sent(client.base_url.port, request) for request in requests]
        refused = client.post("/v1/predict", json=body(TEXT))
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert client.get("/health").json()["status"] == "ok"
        model.gate.set()
        together = [answer(connection) for connection in [first, *waiting]][1:]
        assert list(map(len, model.batches)) == [1, 4]
        assert together == [(200, client.post("/v1/predict", json=own).json()) for own in requests]


def test_a_failure_stays_with_its_request_and_its_text_out_of_the_log(frozen_model, caplog):
    model = Watched(frozen_model)
    with serving(model) as client, caplog.at_level(logging.INFO):
        connections = [sent(client.base_url.port, body(TEXT))]
        assert model.entered.wait(WAIT)
        connections += [sent(client.base_url.port, body(own)) for own in ("fail secret", TEXT)]
        client.get("/health")
        model.gate.set()
        assert [answer(connection)[0] for connection in connections] == [200, 500, 200]
    assert "RuntimeError" in caplog.text and "secret" not in caplog.text


def test_many_clients_get_their_own_answers(client):
    def ask(number):
        text = f"Ada left room {number}. She wrote."
        return client.post("/v1/predict", json=body(text)).json()["documents"][0]["text"] == text

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(ask, range(100)))


def test_the_page_shows_pasted_text_as_text(client):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    hostile = "</p><img src=x onerror=alert(1)><script>alert(2)</script>"
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.goto(str(client.base_url))
        page.fill("textarea", f"{TEXT} Zoë typed {hostile}")
        frame = page.frame_locator("iframe")
        page.click("text=Show entities")
        playwright.expect(frame.locator("article")).to_contain_text(f"Zoë typed {hostile}")
        assert frame.locator(".m").first.inner_text() == "Ada" and not frame.locator("img").count()
        page.click("text=Replace pronouns")
        playwright.expect(frame.locator("pre")).to_contain_text(f"Ada wrote. Zoë typed {hostile}")


def test_what_cannot_serve_is_refused_at_the_start(sample_model, frozen_model):
    with pytest.raises(InputError, match="given mentions"):
        server.create_app(sample_model)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ConfigError, match="--port"),
    ):
        server.serve(frozen_model, port=taken.getsockname()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_the_command_binds_loopback_and_finishes_its_requests_on_sigterm(frozen_folder):
    command = [sys.executable, "-m", "mtsp", "serve", "--port", "0", "--model", frozen_folder]
    with subprocess.Popen(command, stderr=subprocess.STDOUT, stdout=subprocess.PIPE) as process:
        try:
            address, _, port = process.stdout.readline().decode().rpartition(":")
            assert address == "Serving on http://127.0.0.1"
            httpx.get(f"http://127.0.0.1:{int(port)}/?text=Ada", trust_env=False)
            connection = sent(int(port), body(*[TEXT * 20] * 200))
            process.send_signal(signal.SIGTERM)
            status, found = answer(connection)
            assert (status, len(found["documents"])) == (200, 200)
            assert (process.communicate(timeout=WAIT)[0], process.returncode) == (b"", 0)
        finally:
            process.kill()
