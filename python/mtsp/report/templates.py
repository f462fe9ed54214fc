"""Fills the templates of the pages, which share one style sheet."""

from typing import Any


def fill(package: str, **values: Any) -> str:
    """A package's page.html. Every value is escaped, unless it is `Markup`."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name, "") for name in (package, "mtsp.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(values)
