"""Does a signal forecast earthquakes, beyond what their clustering already tells?

Each channel is tested forward in time against an ETAS baseline, with time shifts of the signal as the null. List
several magnitudes, radii or windows with commas, and the p-value is corrected for all the tries. Further
key=value arguments are the options of `inspect`, such as channels=[level], or overrides of the `assess`
experiment, such as model=xgboost.
"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from quakebench.cli import run
from quakebench.cli.arguments import add_plugins
from quakebench.cli.inspect import files_and_settings
from quakebench.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser._negative_number_matcher = re.compile(r"-[\d.,-]+$")  # So that -33.4,-70.6 is a value.
    add = parser.add_argument
    add("catalog", metavar="CATALOG", help="the earthquakes")
    add("overrides", nargs="*", metavar="SIGNAL", help="signal files, and any key=value overrides")
    add(
        "--min-magnitude",
        type=_numbers,
        action="extend",
        required=True,
        metavar="M",
        help="the smallest earthquake to forecast",
    )
    add(
        "--center",
        type=_pair,
        metavar="LAT,LON",
        help="the centre of a circle; by default, the whole catalogue",
    )
    add("--radius-km", type=_numbers, action="extend", metavar="R", help="its radius; 200 by default")
    add(
        "--window",
        type=lambda text: text.split(","),
        action="extend",
        metavar="1D",
        help="the period to forecast",
    )
    add("--shifts", type=int, metavar="N", help="how many shifts form the null; 999 by default")
    add("--start", metavar="DATE", help="the first date to use")
    add("--end", metavar="DATE", help="the end of the period, excluded")
    add("--lead", metavar="DURATION", help="how long before its window a forecast is issued")
    add("--delay", metavar="DURATION", help="how long after it is made a reading is reported")
    add("--depth-km", type=_pair, metavar="MIN,MAX", help="the depths to keep")
    add(
        "--history-magnitude",
        type=float,
        metavar="M",
        help="the smallest event that the baseline learns from",
    )
    add(
        "--control",
        action="append",
        metavar="FILE|CHANNEL",
        help="a confounder, such as rain, which joins the baseline: a file, or a channel of the signals",
    )
    add("--tides", action="store_true", help="also test the Earth tide at the centre")
    add(
        "--also-catalog",
        action="append",
        default=[],
        metavar="FILE",
        help="a further catalogue file to merge",
    )
    add_plugins(parser)


def execute(arguments: Namespace) -> int:
    from quakebench.config.overrides import as_pairs

    signals, typed = files_and_settings(arguments.overrides)
    if not signals and not arguments.tides:
        raise UserError("Give a signal file after the catalogue, or --tides.")
    if not arguments.center and (arguments.radius_km or arguments.tides):
        raise UserError(f"{'--tides' if arguments.tides else '--radius-km'} needs --center LAT,LON.")
    settings: dict[str, Any] = {
        "dataset": "files",
        "dataset.catalog": [arguments.catalog, *arguments.also_catalog]
        if arguments.also_catalog
        else arguments.catalog,
        "dataset.signals": signals,
        "dataset.controls": arguments.control,
        "dataset.sites": arguments.center and {"center": arguments.center},
        "dataset.tides": arguments.tides or None,
        "dataset.start": arguments.start,
        "dataset.end": arguments.end,
        "dataset.depth_km": arguments.depth_km,
        "preprocessor.features.lead": arguments.lead,
        "preprocessor.features.delay": arguments.delay,
        "baseline.history_magnitude": arguments.history_magnitude,
        "evaluator.scores.n_shifts": arguments.shifts,
    }
    # The run's own setting is the one with the most earthquakes, and the evaluator tries the others.
    for key, tried, values, own in (
        ("preprocessor.features.min_magnitude", "magnitudes", arguments.min_magnitude, min),
        ("dataset.radius_km", "radii_km", arguments.radius_km, max),
        ("preprocessor.features.window", "windows", arguments.window, lambda each: each[0]),
    ):
        settings[key] = own(values) if values else None
        settings[f"evaluator.scores.{tried}"] = values if values and len(values) > 1 else None
    given = as_pairs({key: value for key, value in settings.items() if value is not None})
    overrides = [*(f"{key}={value}" for key, value in given.items()), *map(_placed, typed)]
    return run.execute(
        Namespace(
            **{
                **vars(arguments),
                "experiment": "assess",
                "overrides": overrides,
                "multirun": False,
                "jobs": None,
            }
        )
    )


def _placed(setting: str) -> str:
    """An option of `inspect` under the key that a study has for it. Any other override stays as it is."""
    from quakebench.readers.options import OPTION_KINDS

    name = re.split("[.=]", setting)[0]
    if name not in OPTION_KINDS:
        return setting
    if kind := OPTION_KINDS[name]:
        return f"dataset.{kind}_options.{setting}"
    raise UserError(
        f"{setting} could be meant for the catalogue or for the signals. Write dataset.catalog_options.{setting} "
        f"or dataset.signal_options.{setting}{', or --start for the period' if name == 'start' else ''}."
    )


def _numbers(text: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number, or numbers with commas between them") from None


def _pair(text: str) -> list[float]:
    if len(numbers := _numbers(text)) != 2:
        raise ArgumentTypeError(f"{text!r} is not two numbers with a comma between them")
    return numbers
