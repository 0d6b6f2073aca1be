"""Run a built-in study or a YAML file, with Hydra overrides, and record it in the workspace and in MLflow."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from quakebench.cli.arguments import add_experiment
from quakebench.cli.output import emit, say, show_table
from quakebench.errors import UserError
from quakebench.record.result import RunResult
from quakebench.record.run_table import run_rows


def add_arguments(parser: ArgumentParser) -> None:
    add_experiment(parser)
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="run every combination, as in seed=0,1,2"
    )
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="run a sweep in N processes; -1 for one a core"
    )
    parser.add_argument(
        "--force", action="store_true", help="in a sweep, also run the jobs that have finished before"
    )


def execute(arguments: Namespace) -> int:
    from quakebench.record.courier import warm_up

    warm_up()
    from quakebench.cli.progress import progress_bars

    parallel = ["hydra/launcher=joblib", f"hydra.launcher.n_jobs={arguments.jobs}"] if arguments.jobs else []
    if not arguments.multirun and (
        parallel or any(each.startswith("hydra/launcher") for each in arguments.overrides)
    ):
        raise UserError("Launchers and --jobs are for sweeps. Add -m.")
    with progress_bars(arguments.experiment) as display:
        from quakebench.config.compose import Composer
        from quakebench.session import Session, attempt
        from quakebench.sweeps import run_sweep

        session = Session.open(None, arguments.plugin, display)
        composer = Composer(arguments.experiment, [*parallel, *arguments.overrides], session.registry)
        for problem in session.registry.problems:
            print(f"Warning: {problem}", file=sys.stderr)
        if arguments.multirun:
            sweep_id, results = run_sweep(session, composer, arguments.force, partial(_announce, arguments))
        else:
            recorder = session.recorder(composer.one())
            with session.recording():
                sweep_id, results = "", [attempt(recorder)]
            _announce(arguments, results[0])
    if arguments.multirun or results[0].status == "finished":
        _show_sweep(results) if arguments.multirun else _show_run(results[0])
        compare = f"quakebench compare {sweep_id}".strip()
        print(f"Workspace: {session.tracker.workspace.root} (see `{compare}` and `quakebench ui`)")
    failed = [result for result in results if result.status != "finished"]
    for error, result in {result.error: result for result in failed}.items():
        trace = result.run_dir and result.run_dir / "traceback.txt"
        where = f"\nThe traceback is in {trace}" if trace and trace.exists() and not result.user_error else ""
        print(f"Error: {error}{where}", file=sys.stderr)
    return 0 if not failed else 2 if all(result.user_error for result in failed) else 1


def _announce(arguments: Namespace, result: RunResult) -> None:
    if arguments.json:
        emit(result.summary())
    if arguments.multirun:
        print(
            f"{'skipped, already finished' if result.skipped else result.status}: {result.label}",
            file=sys.stderr,
        )


def _show_sweep(results: list[RunResult]) -> None:
    common = set(results[0].overrides).intersection(*(result.overrides for result in results))
    varied = [" ".join(each for each in result.overrides if each not in common) for result in results]
    say()
    show_table(run_rows(results, varied))
    if skipped := sum(result.skipped for result in results):
        say(
            f"Skipped {skipped} of {len(results)} jobs, which had finished with the same "
            "config, data and code. --force runs them again."
        )


def _show_run(result: RunResult) -> None:
    say(result.headline, "bold")
    for paragraph in result.conclusions:
        say(f"\n{paragraph}")
    references = [key.split(".")[1] for key in result.parameters if key.startswith("reference.")]
    rows = []
    for role in dict.fromkeys(["model", "baseline", *references, "control"]):
        names = {name: name if role == "model" else f"{role}_{name}" for name in result.headline_metrics}
        shown = {name: result.metrics[key] for name, key in names.items() if key in result.metrics}
        if shown:
            rows.append(
                {"": role} | {name: "undefined" if value is None else value for name, value in shown.items()}
            )
    say()
    show_table(rows)
    print(f"\nReport: {result.folder / 'report.html'}")
