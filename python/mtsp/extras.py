"""How to install an optional extra into the environment that is running."""

import re
import shlex
import sys
from pathlib import Path

_OF_EXTRA = re.compile(r"""(.+?)\s*(?:;|\band)\s*extra\s*==\s*["']([\w.-]+)["']\s*""")


def install_command(extra: str) -> str:
    """The shell command that adds `extra`, for the way in which mtsp was installed."""
    from importlib import metadata

    wanted, installer = [f"mtsp[{extra}]"], ""
    for found in metadata.distributions(name="mtsp"):
        installer = (found.read_text("INSTALLER") or "").strip()
        # From a clone or a wheel, no index need know mtsp, and building it again takes minutes.
        if found.read_text("direct_url.json"):
            matches = map(_OF_EXTRA.fullmatch, found.requires or ())
            wanted = [match[1] for match in matches if match and match[2] == extra] or wanted
        break
    if Path(sys.prefix, "pipx_metadata.json").exists():
        command = ["pipx", "runpip", "mtsp", "install"]
    elif installer == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    return shlex.join([*command, *wanted])


def install_fix(extra: str) -> str:
    """The `fix` of an error that says that a library of `extra` is missing."""
    return f"Install the extra mtsp[{extra}] with: {install_command(extra)}"
