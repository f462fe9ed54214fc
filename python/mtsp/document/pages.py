"""The templates of self-contained pages, which fetch nothing and run only their own script."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

TEMPLATES = Path(__file__).with_name("templates")


@cache
def template(stem: Path) -> Template:
    """The template `stem.html`, given its `style`, its `script` and that one's `digest`."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    source, style, script = (
        stem.with_suffix(suffix).read_text("utf-8") for suffix in (".html", ".css", ".js")
    )
    style = (TEMPLATES / "theme.css").read_text("utf-8") + style
    digest = b64encode(sha256(script.encode()).digest()).decode()
    constants = {"style": Markup(style), "script": Markup(script), "digest": digest}
    return environment.from_string(source, constants)
