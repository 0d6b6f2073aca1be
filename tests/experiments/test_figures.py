from quakebench import Plot
from quakebench.record.figures import render


def test_the_check_that_every_study_gets_notices_an_unnamed_axis_and_colour_bar(unnamed_axes):
    def draw(figure):
        axes = figure.subplots()
        figure.colorbar(axes.scatter([0, 1], [0, 1], c=[0, 1]))
        axes.set(xlabel="Time (s)")

    render(Plot("bare", "", draw, (3, 2)))
    assert unnamed_axes == [("Time (s)", ""), ("", "")]
    unnamed_axes.clear()
