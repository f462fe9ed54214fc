import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
EXPECTED_SKIPS = ("en_core_web_sm",)
"""Words in the reason of a skip that CI accepts. spaCy's pipelines are not on PyPI."""

pytest_plugins = ["pytester"]


def failed_if_skipped_in_ci(report):
    """CI has every extra, a browser and ../shared, so a skip there means that one went missing."""
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not any(words in reason for words in EXPECTED_SKIPS):
            report.outcome, report.longrepr = "failed", f"CI runs every test. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return failed_if_skipped_in_ci((yield))


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's corpora and samples, beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the corpora and samples in ../shared")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Runs `mtsp` in a process of its own, and checks its status and that it has no traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "mtsp", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in result.stderr and "panicked" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def sample_kb(tmp_path_factory):
    import mtsp.sample

    return mtsp.kb.build(mtsp.sample.KB, tmp_path_factory.mktemp("sample") / "kb", threads=1)


@pytest.fixture(scope="session")
def sample_model(sample_kb):
    """A joint model of the sample, for given mentions."""
    import trained

    return trained.train(kb=sample_kb)


@pytest.fixture(scope="session")
def sample_model_folder(sample_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "model"
    sample_model.save(folder)
    return folder


@pytest.fixture(scope="session")
def frozen_folder():
    """A model that reads raw text, and whose answers never change."""
    return ROOT / "tests" / "compatibility" / "774f3a2" / "models" / "bundled"


@pytest.fixture(scope="session")
def frozen_model(frozen_folder):
    import mtsp

    return mtsp.load(frozen_folder)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file, and checks afterwards that it fetched nothing and had no error."""
    contexts, events = [], []

    def open_page(source, **options):
        file = tmp_path / "view.html"
        file.write_text(source, "utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        tab = contexts[-1].new_page()
        for kind in ("pageerror", "console", "dialog"):
            tab.on(kind, lambda event: events.append(event))
        tab.on("request", lambda request: request.url == file.as_uri() or events.append(request))
        tab.goto(file.as_uri())
        return tab

    yield open_page
    for context in contexts:
        context.close()
    assert not events
