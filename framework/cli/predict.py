"""Apply a run's whole fitted pipeline to new files, such as dataset.signals=[FILE] dataset.catalog=FILE."""

import json
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from quakebench.cli.output import emit, say, show_table
from quakebench.errors import UserError
from quakebench.record.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's id or folder, or `latest`")
    parser.add_argument("overrides", nargs="*", metavar="dataset.key=value", help="the data to forecast from")
    parser.add_argument(
        "-o", "--output", type=Path, help="the CSV file to write; by default, in the run's folder"
    )
    parser.add_argument("--issue-time", metavar="TIME", help="forecast from this ISO time only")
    parser.add_argument(
        "--window", metavar="7D", help="with an ETAS model, simulate the earthquakes of such a period"
    )


def execute(arguments: Namespace) -> int:
    from quakebench.api import predict
    from quakebench.record.stored import write_forecasts

    run = Workspace.at().find(arguments.run)
    table = predict(run, arguments.overrides, issue_time=arguments.issue_time, window=arguments.window)
    file = (
        arguments.output or run.folder / "forecasts" / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.csv"
    )
    try:
        table = write_forecasts(table, file)
    except OSError as error:
        raise UserError(
            f"Cannot write {file}: {error.strerror}. Choose another place with --output."
        ) from error
    latest = table[table.issue_time == table.issue_time.max()]
    rows = json.loads(
        (table if arguments.json else latest).to_json(
            orient="records", date_format="iso", date_unit="s", double_precision=15
        )
    )
    if arguments.json:
        for row in rows:
            emit(
                row
                | {key: f"{row[key]}Z" for key in ("issue_time", "known_time") if isinstance(row[key], str)}
            )
    else:
        hidden = ("in_training_period", "synthetic")
        show_table(
            [{key: row[key] for key in row if key not in hidden} for row in rows],
            "The latest forecasts",
        )
    if arguments.window:
        say("\nThe ranges leave out the uncertainty of the model's parameters, so they are too narrow.")
    if latest.in_training_period.any():
        say("\nThe model was trained on data from after that time, so this is no real forecast.")
    say(f"\nWhen it was tested: {run.headline}")
    print(f"Wrote {len(table)} forecasts to {file}")
    return 0
