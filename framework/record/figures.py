"""Draws plots in one style."""

import io
from typing import Any

from quakebench.kinds.evaluator import Plot

# Okabe and Ito's colours, which colour-blind readers can tell apart. Plots use them as "C0", "C1", ...
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler('color', {list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "date.converter": "concise",
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # A user's "$" stays text.
}


def render(plot: Plot, synthetic: bool = False) -> bytes:
    """The plot as a PNG image."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullFormatter

    with rc_context(STYLE):
        figure = Figure(figsize=plot.size_in, dpi=120, layout="constrained")
        plot.draw(figure)
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if axis.get_scale() == "log":  # Its own labels are mathematical text.
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(NullFormatter())
        if synthetic:
            figure.suptitle("Synthetic data", x=0.995, ha="right", fontsize=8, color="0.35")
        image = io.BytesIO()
        FigureCanvasAgg(figure).print_png(image)  # savefig would draw everything twice.
    return image.getvalue()
