"""Show how a catalogue, a signal or a region is understood: format, columns, span, time zone, gaps and repairs.

Several files are merged, as a study would merge them. The options are those that a study takes under
dataset.catalog_options and dataset.signal_options.
"""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quakebench.cli.output import emit, say, show_table
from quakebench.errors import UserError

if TYPE_CHECKING:
    from quakebench.kinds.evaluator import Evaluation, Plot
    from quakebench.readers.inspection import Inspection


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a catalogue, a signal or a polygon")
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="FILE|option=value",
        help="further files, and options such as timezone=Europe/Rome, missing=[99999] or columns.magnitude=ML",
    )
    parser.add_argument(
        "--kind", choices=("catalog", "signal", "region"), help="by default, the content decides"
    )
    parser.add_argument(
        "--plot", nargs="?", const="", metavar="PNG", help="draw the data, by default to ./FILE.png"
    )


def execute(arguments: Namespace) -> int:
    from quakebench.readers.inspection import inspect_files

    files, settings = files_and_settings(arguments.overrides)
    found = inspect_files([arguments.file, *files], _options(settings), arguments.kind)
    facts, summary = found.facts, _summary(found)
    if arguments.plot is not None:
        path = Path(arguments.plot or f"{Path(arguments.file).name}.png")
        _save(_plot(found, summary), path)
        facts = {**facts, "plot": str(path.absolute())}
    if arguments.json:
        metrics = {
            name: None if hasattr(value, "reason") else value for name, value in summary.metrics.items()
        }
        emit(
            {**facts, **metrics, **{f"{table.name}_over_time": list(table.rows) for table in summary.tables}}
        )
    else:
        _show(_printable(facts), summary)
    return 0


def files_and_settings(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Tell paths from key=value. A file that exists is a path, whatever its name."""
    settings = [each for each in arguments if re.match(r"\+*[\w.@]+=", each) and not os.path.exists(each)]  # noqa: PTH110 (Path.exists raises on a long value)
    return [each for each in arguments if each not in settings], settings


def _options(settings: Sequence[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for setting in settings:
        name, _, text = setting.partition("=")
        name, _, part = name.rpartition("_options.")[2].partition(".")
        earlier = options.get(name)
        options[name] = (
            {**(earlier if isinstance(earlier, dict) else {}), part: _value(text)} if part else _value(text)
        )
    return options


def _value(text: str) -> Any:
    """Lists and mappings as in YAML. The rest stays text, so that a station 0123 keeps its zero."""
    import yaml

    def nulls(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: nulls(item) for key, item in value.items()}
        return None if value == "null" else value

    if not text.startswith(("[", "{")):
        return nulls(text)
    try:
        spaced = text if ": " in text or text[0] == "[" else text.replace(":", ": ")
        return nulls(yaml.load(spaced, yaml.BaseLoader))
    except yaml.YAMLError:
        raise UserError(f"{text!r} is not a list such as [a,b] or a mapping such as '{{a: b}}'.") from None


def _summary(found: "Inspection") -> "Evaluation":
    from quakebench.core.registry import Registry
    from quakebench.kinds.evaluator import Evaluation

    if found.observations is None or found.observations.catalog is None:
        return Evaluation()
    evaluator: Any = Registry.load().get("evaluator", "catalog_summary")()
    return evaluator.summarise(found.observations)


def _printable(value: Any) -> Any:
    """Nested facts with each text made printable."""
    from quakebench.readers.files import printable

    if isinstance(value, dict):
        return {printable(key): _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def _show(facts: dict[str, Any], summary: "Evaluation") -> None:
    lines = {
        "File": facts["path"],
        **(_region_lines(facts) if facts["kind"] == "region" else _record_lines(facts)),
        **({"Plot": facts["plot"]} if "plot" in facts else {}),
    }
    show_table([{"fact": name, "value": value} for name, value in lines.items()], header=False)
    tables: dict[str, Any] = {}
    if columns := facts.get("columns"):
        tables["Columns"] = [{"column": name, "read as": role} for name, role in columns.items()]
    if channels := facts.get("channels"):
        used = [key for key in channels[0] if any(each[key] not in ("", None) for each in channels)]
        tables["Channels"] = [{key.replace("_", " "): _exact(each[key]) for key in used} for each in channels]
    for title, rows in (tables | {table.caption: table.rows for table in summary.tables}).items():
        say()
        show_table(rows, title)
    if summary.conclusion:
        say(f"\n{summary.conclusion}")
    if facts["notes"]:
        say("\nAssumed, repaired or suspicious", "bold")
        say("\n".join(f"- {note}" for note in facts["notes"]))


def _exact(value: Any) -> Any:
    return f"{value:.8g}" if isinstance(value, float) else value


def _record_lines(facts: dict[str, Any]) -> dict[str, str]:
    return {
        "Read as": f"{facts['kind']}, format={facts['format']}",
        "Rows": f"{facts['rows']:,}",
        "Span (UTC)": f"{facts['first']} to {facts['last']}",
        "Time zone": facts["timezone"],
        **(_catalog_lines(facts) if facts["kind"] == "catalog" else {}),
        **{
            f"Station {s['name']}": f"{s['latitude']:g} N, {s['longitude']:g} E"
            for s in facts.get("stations", [])
        },
    }


def _catalog_lines(facts: dict[str, Any]) -> dict[str, str]:
    return {
        "Earthquakes": f"{facts['events']:,}",
        "Left out": f"{facts['duplicates']:,} duplicates, {facts['non_earthquakes']:,} non-earthquakes, "
        f"{facts['no_magnitude']:,} with no magnitude",
        "Magnitude": _range(facts["min_magnitude"], facts["max_magnitude"]),
        "Latitude": _range(*facts["latitude"]),
        "Longitude": _range(*facts["longitude"]),
        "Depth (km)": _range(*facts["depth_km"]),
        "Longest gap": f"{facts['longest_gap']['days']:g} days from {facts['longest_gap']['from']}",
    }


def _region_lines(facts: dict[str, Any]) -> dict[str, str]:
    return {
        "Read as": "region",
        "Parts": f"{facts['parts']:,}",
        "Corners": f"{facts['rows']:,}",
        "Latitude": _range(*facts["latitude"]),
        "Longitude": _range(*facts["longitude"]),
        "Area (km²)": f"{facts['area_km2']:,.0f}",
    }


def _range(low: float | None, high: float | None) -> str:
    return "not given" if low is None else f"{low:g} to {high:g}"


def _plot(found: "Inspection", summary: "Evaluation") -> "Plot":
    from quakebench.readers.previews import channels_plot, outline_plot

    if found.observations is None:
        return outline_plot(found.outline)
    if channels := found.observations.series.channels:
        return channels_plot(channels)
    if not summary.plots:
        raise UserError("There is nothing to plot: the file has no earthquake with a magnitude.")
    return summary.plots[0]


def _save(plot: "Plot", path: Path) -> None:
    from quakebench.files import replacing
    from quakebench.record.figures import render

    if path.suffix.lower() != ".png":
        raise UserError(f"The plot is a PNG image, so its name must end in .png, and {path} does not.")
    image = render(plot)
    try:
        with replacing(path) as partial_path:
            partial_path.write_bytes(image)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
