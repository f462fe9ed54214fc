import subprocess
import sys

import pytest

SCRIPT = """
import resource, sys, mtsp
from mtsp.document.text import from_text

def documents():
    text = "a " * 4_000_000
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 50_000_000,) * 2)
    yield from_text(text)

mtsp.write(documents(), sys.argv[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_lack_of_memory_in_the_core_is_one_message_and_leaves_no_file(tmp_path):
    command = [sys.executable, "-c", SCRIPT, tmp_path / "a.jsonl"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.split(".")[0]) == (2, "error: out of memory")
    assert result.stderr.count("\n") == 1 and not any(tmp_path.iterdir())
