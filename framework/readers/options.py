"""What a user can tell the readers about a file."""

import codecs
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from quakebench.data.time import duration_s, to_seconds
from quakebench.errors import UserError, unknown
from quakebench.readers import Files
from quakebench.readers.zones import parse_zone

Names: TypeAlias = tuple[str, ...] | dict[str, str | None]
TIME_UNITS = ("s", "ms", "us", "ns", "min", "h", "day", "year", "mjd", "excel")


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _text(value: Any) -> str:
    if isinstance(value, Mapping) or _is_list(value):
        raise ValueError("it takes one value")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(_text(item) for item in (value if _is_list(value) else [value]))


def _numbers(value: Any) -> tuple[float, ...]:
    return tuple(map(float, _texts(value)))


def _names(value: Any) -> Names:
    if isinstance(value, Mapping):
        return {str(key): None if item is None else _text(item) for key, item in value.items()}
    return tuple("" if item is None else _text(item) for item in (value if _is_list(value) else [value]))


def _choice(*choices: str) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        if str(value).lower() not in choices:
            raise unknown("value", value, choices)
        return str(value).lower()

    return check


def _encoding(value: Any) -> str:
    "".encode(str(value))
    name = codecs.lookup(str(value)).name
    return "utf-8-sig" if name == "utf-8" else name


def _delimiter(value: Any) -> str:
    delimiter = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(
        str(value), value
    )
    if not isinstance(delimiter, str) or len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
        raise ValueError("it takes one character, or tab, space, comma or semicolon")
    return delimiter


def _decimal(value: Any) -> str:
    return "," if _choice("point", "comma", ".", ",")(value) in ("comma", ",") else "."


def _positive(value: Any) -> float:
    if not 0 < float(_text(value)) < math.inf:
        raise ValueError("it takes a positive number")
    return float(value)


def _interval(value: Any) -> float | str:
    if str(value).lower() in ("month", "year"):
        return str(value).lower()
    return duration_s(value) if isinstance(value, str) else _positive(value)


def _row(value: Any) -> int:
    if not _text(value).isdecimal():
        raise ValueError("it takes a row number, or 0 for no header")
    return int(value)


def _zone(value: Any) -> str:
    parse_zone(_text(value))
    return str(value)


def _moment(value: Any) -> str:
    to_seconds(_text(value))
    return str(value)


def _option(check: Callable[[Any], Any], default: Any = None, only: str | None = None) -> Any:
    return field(default=default, metadata={"check": check, "only": only})


@dataclass(frozen=True)
class Options:
    """The options for one file. None means that the reader works it out from the file, or asks."""

    format: str | None = _option(lambda value: _text(value).lower())
    member: str | None = _option(_text)
    sheet: str | None = _option(_text)
    encoding: str = _option(_encoding, "utf-8-sig")
    delimiter: str | None = _option(_delimiter)
    decimal: str | None = _option(_decimal)
    header_row: int | None = _option(_row)
    columns: Names | None = _option(_names)  # noqa: RUF009
    timezone: str | None = _option(_zone)
    date_order: str | None = _option(_choice("dmy", "mdy", "ymd"))
    time_unit: str | None = _option(_choice(*TIME_UNITS))
    start: str | None = _option(_moment)
    missing: tuple[str, ...] = _option(_texts, ())
    valid: tuple[float, ...] = _option(_numbers, ())

    depth_unit: str | None = _option(_choice("km", "m"), only="catalog")
    event_types: tuple[str, ...] | None = _option(_texts, only="catalog")

    channels: Names | None = _option(_names, only="signal")  # noqa: RUF009
    station: str | None = _option(_text, only="signal")
    stamp: str | None = _option(_choice("start", "middle", "end", "instant"), only="signal")
    interval: float | str | None = _option(_interval, only="signal")
    repeats: str | None = _option(_choice("first", "last", "mean"), only="signal")
    sampling_rate_hz: float | None = _option(_positive, only="signal")

    @property
    def kind(self) -> str:
        """The kind of data that the options given are meant for, or empty if they suit either."""
        given = (kind for name, kind in OPTION_KINDS.items() if getattr(self, name) is not None)
        return next(filter(None, given), "")

    @classmethod
    def of(cls, given: Mapping[str, Any], kind: str | None) -> "Options":
        """Checked options for a catalogue, a signal or, with no kind, either."""
        checks = {
            each.name: each.metadata["check"]
            for each in fields(cls)
            if kind is None or each.metadata["only"] in (None, kind)
        }
        checked = {}
        for name, value in given.items():
            if name not in checks:
                raise unknown(f"{kind or 'file'} option", name, checks)
            try:
                if value is not None:
                    checked[name] = checks[name](value)
            except (ValueError, LookupError, UserError) as error:
                raise UserError(f"The option {name}={value!r} is not valid: {error}") from None
        return cls(**checked)


OPTION_KINDS: dict[str, str | None] = {each.name: each.metadata["only"] for each in fields(Options)}
"""The kind of data that each option is for, or None if it suits either."""


def entries(files: Files, shared: Mapping[str, Any], kind: str | None) -> Iterator[tuple[Path, Options]]:
    """Each file's absolute path and options. A file's own options override the shared ones."""
    listed: list[Any] = list(files) if _is_list(files) else [files]  # type: ignore[arg-type]
    if not listed:
        raise UserError("The list of files is empty. Give at least one path.")
    for entry in listed:
        own = dict(entry) if isinstance(entry, Mapping) else {"path": entry}
        path = own.pop("path", None)
        if not isinstance(path, str | PathLike):
            raise UserError(f"{entry!r} names no file. Give a path, or a mapping with `path` and options.")
        place = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on a name such as ~old.csv)
        yield place.parent.resolve() / place.name, Options.of({**shared, **own}, kind)
