"""Run a run's stored config again, and show any difference in its data, code, versions and metrics.

The exit status is 1 if the data or the metrics differ.
"""

from argparse import ArgumentParser, Namespace

from quakebench.cli.arguments import add_plugins
from quakebench.cli.output import emit, say, show_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's id or folder, or `latest`")
    add_plugins(parser)


def execute(arguments: Namespace) -> int:
    from quakebench.record.courier import warm_up

    warm_up()
    from quakebench.cli.progress import progress_bars

    with progress_bars(arguments.run) as display:
        from quakebench.api import reproduce

        found = reproduce(arguments.run, plugins=arguments.plugin, display=display)
    metrics, differences = found.metric_differences, found.input_differences + found.metric_differences
    if arguments.json:
        emit(
            {
                **found.repeat.summary(),
                "original": found.original.run_id,
                "identical": found.identical,
                "differences": differences,
            }
        )
    total = len(found.repeat.metrics)
    say(
        f"{len(metrics)} of {total} metrics differ." if metrics else f"All {total} metrics are identical.",
        "bold",
    )
    if not found.input_differences:
        say("The data, the code and the versions are the same.")
    if differences:
        show_table([{key: str(value) for key, value in row.items()} for row in differences])
    print(f"The repeat is in {found.repeat.folder}")
    return 0 if found.identical else 1
