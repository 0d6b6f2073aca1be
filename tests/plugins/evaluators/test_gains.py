import pytest

from quakebench import Estimate, Evaluation, Undefined
from quakebench.plugins.evaluators._gains import Standing

BETTER, UNCLEAR, WORSE = Estimate(0.5, 0.2, 0.7), Estimate(-0.073, -0.35, 0.091), Estimate(-1, -2, -0.5)


def standing(baseline, clock):
    return Standing("mse_skill", {"baseline": baseline, "clock": clock}, {"baseline": "A", "clock": "B"})


@pytest.mark.parametrize(
    ("baseline", "clock", "verdict", "headline"),
    [
        (BETTER, BETTER, "skill", "For stress, the model beats A and B."),
        (BETTER, UNCLEAR, "skill", "For stress, the model beats A, but does not clearly beat B."),
        (BETTER, WORSE, "skill", "For stress, the model beats A, but is worse than B."),
        (UNCLEAR, BETTER, "no_skill", "No skill was found: for stress, the model does not clearly beat A."),
        (
            Undefined(""),
            BETTER,
            "inconclusive",
            "Inconclusive: for stress, the model cannot be compared with A.",
        ),
    ],
)
def test_the_headline_follows_the_intervals(baseline, clock, verdict, headline):
    found = standing(baseline, clock)
    assert (found.verdict, found.headline("stress")) == (verdict, headline)


def test_a_negative_skill_is_worded_as_a_higher_error():
    said = standing(BETTER, UNCLEAR).conclusion
    assert "better than A: its squared error is 50% lower (95% interval 20% lower to 70% lower)" in said
    assert "from B: its squared error is 7.3% higher (95% interval 35% higher to 9.1% lower)" in said


def test_the_most_cautious_verdict_brings_its_own_headline():
    scores, control = (
        Evaluation("a", "skill", headline="Good."),
        Evaluation("b", "no_skill", headline="No better."),
    )
    whole = Evaluation.join(scores, Evaluation(), control)
    assert (whole.verdict, whole.headline, whole.conclusion) == ("no_skill", "No better.", "a\n\nb")
    assert Evaluation.join(scores, Evaluation(verdict="inconclusive")).headline == ""


def test_a_caveat_follows_only_a_headline_of_skill():
    caveat = Evaluation(headline="But.")
    assert Evaluation.join(Evaluation(verdict="skill", headline="Good."), caveat).headline == "Good. But."
    assert Evaluation.join(Evaluation(verdict="no_skill", headline="None."), caveat).headline == "None."
