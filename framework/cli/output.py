"""Text, tables, progress bars and JSON lines in the terminal. Users' text is never read as markup."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from quakebench.record.tables import cell, columns_of

if TYPE_CHECKING:
    from rich.console import Console

_json_streams: list[TextIO] = []


def console(stderr: bool = False) -> "Console":
    """A console for plain text. Outside a terminal it does not fold tables."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 200
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def say(text: str = "", style: str | None = None) -> None:
    """Print a paragraph."""
    terminal = console()
    terminal.print(text, style=style, width=min(terminal.width, 110))


def show_table(rows: Sequence[Mapping[str, Any]], title: str | None = None, header: bool = True) -> None:
    """Print rows under their keys."""
    from rich import box
    from rich.table import Table

    columns = columns_of(rows)
    if title:
        say(title, "bold")
    table = Table(
        box=box.SIMPLE_HEAD if header else None, show_header=header, show_edge=False, pad_edge=False
    )
    for column in columns:
        numeric = any(isinstance(row.get(column), int | float) for row in rows)
        table.add_column(column, justify="right" if numeric else "left", overflow="fold", no_wrap=numeric)
    for row in rows:
        table.add_row(*(cell(row.get(column)) for column in columns))
    console().print(table)


def emit(record: Mapping[str, Any]) -> None:
    """Print one JSON object on the real standard output."""
    print(
        json.dumps(record, allow_nan=False, default=str), file=(_json_streams or [sys.stdout])[-1], flush=True
    )


@contextlib.contextmanager
def json_only(active: bool) -> Iterator[None]:
    """Send all but `emit` to standard error, including what plugins and compiled libraries print."""
    if not active:
        yield
        return
    sys.stdout.flush()
    own = sys.stdout is sys.__stdout__
    _json_streams.append(os.fdopen(os.dup(1), "w") if own else sys.stdout)
    if own:
        os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        stream = _json_streams.pop()
        if own:
            os.dup2(stream.fileno(), 1)
            stream.close()
