"""Tell a file's format from its content, and hand it to that format's reader."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from quakebench.errors import unknown
from quakebench.readers import Files, catalog_formats, signal_formats, waveforms
from quakebench.readers.delimited import delimited_table
from quakebench.readers.events import table_events
from quakebench.readers.files import HEAD_BYTES, File, is_workbook, opened
from quakebench.readers.layout import NoHeader
from quakebench.readers.numbers import is_number
from quakebench.readers.options import entries
from quakebench.readers.roles import CATALOG_ROLES, SCALES, SIGNAL_ROLES, key
from quakebench.readers.signals import table_signals
from quakebench.readers.table import Table
from quakebench.readers.times import ALWAYS_UTC, BEIJING, Zone
from quakebench.readers.workbooks import excel_table, parquet_table

TABLES: dict[str, Callable[[File], Table]] = {
    "table": delimited_table,
    "excel": excel_table,
    "parquet": parquet_table,
}
"""Formats that may hold either kind of data."""
READERS: dict[str, dict[str, Callable[[File], Any]]] = {
    "catalog": {
        "fdsn_text": lambda file: table_events(delimited_table(file), ALWAYS_UTC),
        "scedc": lambda file: table_events(delimited_table(file), ALWAYS_UTC),
        "isc": lambda file: table_events(delimited_table(file, end="STOP"), ALWAYS_UTC),
        "zmap": catalog_formats.zmap,
        "geojson": catalog_formats.geojson,
        "eqt": catalog_formats.eqt,
        "quakeml": partial(catalog_formats.through_obspy, name="QuakeML"),
        "ndk": partial(catalog_formats.through_obspy, name="NDK"),
    },
    "signal": {
        "iaga2002": signal_formats.iaga2002,
        "rdb": signal_formats.rdb,
        "ghcn": signal_formats.ghcn,
        "tenv3": signal_formats.tenv3,
        "china": signal_formats.china,
        "celestrak": signal_formats.celestrak,
        "miniseed": waveforms.miniseed,
        "numpy": waveforms.numpy_waveform,
        "hdf5": waveforms.hdf5_waveform,
    },
}
_MAGIC = {
    "parquet": rb"PAR1",
    "excel": rb"\xd0\xcf\x11\xe0",
    "numpy": rb"\x93NUMPY",
    "hdf5": rb"\x89HDF",
    "miniseed": rb"[\d \0]{6}[DRQM][ \0][\w ]{12}[\x07\x08\xb2-\xff\0-\x34]",
}
_SIGNATURES = {
    "geojson": r"\A\s*\{\s*[\"}]",
    "quakeml": r"<(\w+:)?quakeml",
    "ndk": r"^CENTROID: ",
    "fdsn_text": r"^#\s*EventID\s*\|\s*Time\s*\|",
    "scedc": r"^#YYY+/MM/DD",
    "isc": r"^ *EVENTID *,.*,DEPFIX *,",
    "eqt": rf"\A\n*{catalog_formats.EQT_LINE.pattern}",
    "iaga2002": r"\A\s*Format +IAGA-?2002",
    "rdb": r"^agency_cd\t",
    "ghcn": r"\A(\W?(STATION|ID)\b.*\n\W?(GHCND:)?[A-Z]{2}\w{7}\d\d\b.*\b\d{4}-?\d\d-?\d\d\"?,"
    r"|[A-Z]{2}\w{9},\d{8},\w{4},)",
    "tenv3": r"^\w{4} +\d\d[A-Z]{3}\d\d +\d{4}\.\d{4} +\d{5} +\d{3,4} +\d( +\S+){14}",
    "celestrak": r"\ADATATYPE CssiSpaceWeather",
    "china": r"\A\s*((19|20)\d\d[01]\d[0-3]\d(\d\d){0,3}[ \t]+\S+[ \t]*(\n+ *|\Z)){2}",
}
_KANDILLI = Zone("Europe/Istanbul", "assumed, as Kandilli's list of recent events is in local time")
# Headers that only one provider's list has, where that list is in local time.
_LOCAL_LISTS = {
    "cozumniteligi": _KANDILLI,
    "niteligi": _KANDILLI,
    "发震时刻": BEIJING,
}


def read_each(files: Files, options: Mapping[str, Any], kind: str | None) -> list[tuple[File, Any]]:
    """Each file with its events or its series. With no kind, the first file's content decides for all."""
    read = []
    for path, own in list(entries(files, options, kind)):
        with opened(path, own) as file:
            file.kind = kind or own.kind
            read.append((file, _read(file)))
            kind = file.kind
    return read


def _read(file: File) -> Any:
    file.format = {"csv": "table", None: ""}.get(file.options.format, file.options.format) or detect_format(
        file
    )
    if file.format in TABLES:
        try:
            return _read_table(TABLES[file.format](file))
        except NoHeader as bare:
            if file.kind == "signal" or file.format != "table" or not catalog_formats.is_zmap(bare.records):
                raise _no_header(file, bare) from None
            file.format = "zmap"
    kind = next((kind for kind, readers in READERS.items() if file.format in readers), None)
    if kind is None:
        raise unknown("format", file.format, [*TABLES, *(name for each in READERS.values() for name in each)])
    if file.kind not in ("", kind):
        raise file.error(f"it is in the {kind} format {file.format}, and was given as a {file.kind}")
    file.kind = kind
    try:
        return READERS[kind][file.format](file)
    except NoHeader as bare:
        raise _no_header(file, bare) from None


def detect_format(file: File) -> str:
    """The format that the start of a file shows."""
    head = file.rewound().read(HEAD_BYTES)
    if is_workbook(file):
        return "excel"
    for name, magic in _MAGIC.items():
        if re.match(magic, head) and (name != "miniseed" or b"\0" in head[:64]):
            return name
    with file.text(errors="replace") as stream:
        text = stream.read(HEAD_BYTES)
    for name, signature in _SIGNATURES.items():
        if re.search(signature, text, re.MULTILINE | re.IGNORECASE):
            return "table" if name == "china" and file.options.columns else name
    if re.match(r"\s*<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise file.error(
            "it is a web page or XML other than QuakeML. A download may have saved an error page"
        )
    return "table"


def _read_table(table: Table) -> Any:
    file, keys = table.file, [key(name) for name in table.names]
    file.kind = file.kind or ("catalog" if _lists_events(table, keys) else "signal")
    if file.kind == "signal":
        if file.options.channels is None and _moves(table, keys) and _has_magnitudes(keys, placed=True):
            raise file.ask(
                "it lists earthquakes, and was given as a signal. Several catalogue files go in "
                "dataset.catalog=[A,B], or after --also-catalog in `assess`",
                "channels=[NAME] if a column really is the signal",
            )
        return table_signals(table)
    return table_events(table, next((zone for name, zone in _LOCAL_LISTS.items() if name in keys), None))


def _lists_events(table: Table, keys: list[str]) -> bool:
    """Whether a table has magnitudes, or a position that changes from row to row at no station."""
    stated = table.file.options.columns
    if isinstance(stated, dict) and "magnitude" in stated:
        return True
    placed = not set(keys).isdisjoint(CATALOG_ROLES["latitude"])
    return _moves(table, keys) or _has_magnitudes(keys, placed)


def _moves(table: Table, keys: list[str]) -> bool:
    latitudes = [table.sample[i] for i, each in enumerate(keys) if each in CATALOG_ROLES["latitude"]]
    return any(len(set(cells)) > 1 for cells in latitudes) and set(keys).isdisjoint(SIGNAL_ROLES["station"])


def _has_magnitudes(keys: list[str], placed: bool) -> bool:
    """Without positions beside it, a header such as `m` or `ms` may well be a unit."""
    names = {*CATALOG_ROLES["magnitude"], *SCALES} - (set() if placed else {"m", "ms", "mb", "md", "mn"})
    return not names.isdisjoint(keys)


def _no_header(file: File, bare: NoHeader) -> Exception:
    example = (
        "time,level"
        if file.kind == "signal"
        else "year,month,day,hour,minute,second,latitude,longitude,magnitude"
    )
    corners = not file.kind and sum(map(is_number, bare.records[0])) == 2
    hint = ". If these are a polygon's corners, add --kind region" if corners else ""
    return file.ask(
        f"the table has no header, and its row is {bare.records[0][:20]}{hint}",
        f"columns to a name for each column, such as columns=[{example}]",
        bare.row,
    )
