"""In CI, a test that does not run must not look like one that passed."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("ci", "outcomes"),
    [("", {"skipped": 4}), ("true", {"skipped": 1, "failed": 1, "errors": 2})],
)
def test_an_unexpected_skip_fails_in_ci_alone(ci, outcomes, pytester, monkeypatch):
    monkeypatch.setenv("CI", ci)
    pytester.makeconftest(Path(__file__).with_name("conftest.py").read_text("utf-8"))
    pytester.makepyfile(
        test_module="import pytest; pytest.importorskip('no_such_library')",
        test_functions="""
            import pytest

            def test_fixture(shared): ...
            def test_body(): pytest.skip("needs chromium")
            def test_expected(): pytest.skip("could not import 'en_core_web_sm'")
            @pytest.mark.xfail
            def test_known_fault(): assert False
        """,
    )
    result = pytester.runpytest("--continue-on-collection-errors", "-p", "no:schemathesis")
    result.assert_outcomes(xfailed=1, **outcomes)
