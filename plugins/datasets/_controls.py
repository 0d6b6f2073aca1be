"""Confounders, which join the baseline and are not tested."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from quakebench import Channel, File, Series, UserError, read_signals, unknown
from quakebench.plugins.preprocessors._sampling import CONTROL


def with_controls(series: Series, entries: list[File]) -> Series:
    """The signals, then the controls. An entry is a file, or the name of one of the signals' channels."""
    named = [each for each in entries if each in series.names]
    files = [each for each in entries if each not in named]
    for each in files:
        if isinstance(each, str) and not Path(each).suffix and not Path(each).expanduser().exists():
            raise UserError(f"The control is no file. {unknown('channel', each, series.names)}")
    try:
        read = read_signals(files) if files else Series()
    except UserError as error:
        raise UserError(
            f"{error} A control's options go beside its path, as in "
            "dataset.controls=[{path:FILE,date_order:dmy}], and signal_options do not apply."
        ) from error
    # A signal that is also its own control could never add anything to the baseline.
    tested = [each for each in series if each.name not in named and not any(_same(each, c) for c in read)]
    if len(series) and not tested:
        raise UserError(
            f"Every signal ({', '.join(series.names)}) is also a control, so nothing is left to test. "
            "Where one file holds both, name the control's channel in place of the file."
        )
    controls = [*(each for each in series if each.name in named), *read]
    return replace(
        series,
        channels=(*tested, *(replace(each, name=CONTROL + each.name) for each in controls)),
        sources=series.sources + read.sources,
    )


def _same(first: Channel, second: Channel) -> bool:
    return np.array_equal(first.values, second.values, equal_nan=True)
