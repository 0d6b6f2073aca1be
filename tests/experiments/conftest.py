import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg


def is_named(axis):
    """By its own label, that of an axis that it shares, the figure's, or by words in place of numbers."""
    axes, name = axis.axes, axis.axis_name
    shared = getattr(axes, f"get_shared_{name}_axes")().get_siblings(axes)
    return (
        any(getattr(each, f"get_{name}label")() for each in shared)
        or getattr(axes.figure, f"get_sup{name}label")()
        or all(each.get_text()[:1].isalpha() for each in axis.get_ticklabels())
    )


@pytest.fixture(autouse=True)
def unnamed_axes(monkeypatch):
    """Fails any test here whose runs draw a figure with an unnamed axis or colour bar."""
    found, save = [], FigureCanvasAgg.print_png

    def checked(canvas, *arguments, **options):
        save(canvas, *arguments, **options)
        for axes in canvas.figure.axes:
            if not (is_named(axes.xaxis) and is_named(axes.yaxis)):
                found.append((axes.get_xlabel(), axes.get_ylabel()))

    monkeypatch.setattr(FigureCanvasAgg, "print_png", checked)
    yield found
    assert not found, "These axes, given by their x and y labels, lack a name."
