"""A report as plain text."""

from typing import TYPE_CHECKING

from rich.cells import cell_len

from mtsp.report.tables import Table, settings, tables

if TYPE_CHECKING:
    from mtsp.report.evaluation import Report


def text(report: "Report") -> str:
    """The headline tables, never wrapped or cut, so that they read the same in a log."""
    blocks = [settings(report), *map(columns, tables(report)), "\n".join(report.notes)]
    return "\n\n".join(block for block in blocks if block)


def columns(table: Table) -> str:
    """One table, its columns aligned."""
    # A task's name comes from a file, and must not steer the terminal.
    rows = [
        [cell if cell.isprintable() else ascii(cell) for cell in row]
        for row in (table.header, *table.rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join([name + " " * (widths[0] - cell_len(name)), *map(str.rjust, rest, widths[1:])])
        for name, *rest in rows
    )
