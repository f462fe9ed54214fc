"""Small Wikipedia and Wikidata dumps, made up for the tests."""

import json
from xml.sax.saxutils import escape, quoteattr


def page(title, text="", *, namespace=0, redirect=None):
    mark = f"<redirect title={quoteattr(redirect)} />" if redirect else ""
    return (
        f"<page>\n<title>{escape(title)}</title><ns>{namespace}</ns>{mark}\n"
        f'<revision><text xml:space="preserve">{escape(text)}</text></revision>\n</page>\n'
    )


def wikipedia(*pages, language="en", category="Category", case="first-letter"):
    return (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">\n'
        f"<siteinfo><dbname>{language}wiki</dbname><case>{case}</case><namespaces>"
        f'<namespace key="0" /><namespace key="14">{category}</namespace></namespaces></siteinfo>\n'
        f"{''.join(pages)}</mediawiki>\n"
    )


def statement(value, rank="normal"):
    value = {"numeric-id": int(value[1:]), "id": value} if value[0] == "Q" else value
    return {"rank": rank, "mainsnak": {"datavalue": {"value": value}}}


def item(id, label=None, *, language="en", title=None, aliases=(), description=None, **claims):
    def local(text):
        return {language: {"language": language, "value": text}} if text else {}

    return {
        "type": "item",
        "id": id,
        "labels": local(label),
        "descriptions": local(description),
        "aliases": {language: [{"language": language, "value": alias} for alias in aliases]},
        "claims": {
            name: [statement(value) if isinstance(value, str) else value for value in values]
            for name, values in claims.items()
        },
        "sitelinks": {f"{language}wiki": {"title": title}} if title else {},
    }


def wikidata(*items):
    return "[\n" + ",\n".join(map(json.dumps, items)) + "\n]\n"
