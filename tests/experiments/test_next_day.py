import pytest

import quakebench as qb

SYNTHETIC = ["dataset=next_day_synthetic", "evaluator.importance=none", "refit=false"]


def test_the_demo_finds_the_precursor_and_rejects_the_noise(workspace):
    result = qb.run("demo")
    assert result.verdict == "skill"
    assert result.headline.startswith("Synthetic data")
    assert "on their own: water_level. Rejected: magnetic, pressure, tide." in result.conclusions[-1]


@pytest.mark.parametrize(("strength", "verdict"), [(2, "skill"), (0, "no_skill")])
def test_the_papers_tree_finds_a_planted_precursor_and_only_that(workspace, strength, verdict):
    result = qb.run("next_day", [*SYNTHETIC, f"dataset.precursor_strength={strength}"])
    assert (result.verdict, result.leaks) == (verdict, {})
    assert result.metrics["mcc"] > 0.4 if strength else abs(result.metrics["mcc"]) < 0.06
    assert abs(result.metrics["control_mcc"]) < 0.06
    assert "p_value" not in result.metrics


def test_many_shifts_give_a_p_value_and_repeats_give_a_spread(workspace):
    quick = ["model=logistic", "dataset.years=2", "splitter.n_folds=1", "preprocessor.calibrate=none"]
    result = qb.run(
        "next_day", [*SYNTHETIC, *quick, "evaluator.control.n_shifts=19", "evaluator.repeats.n=3"]
    )
    assert result.metrics["p_value"] == 1 / 20
    assert 0 < result.metrics["repeats_mcc_std"] < 0.1


def test_under_five_blocks_no_score_has_an_interval(workspace):
    brief = ["dataset.years=2", "splitter.n_folds=1", "evaluator.scores.block=100D", "evaluator.control=none"]
    result = qb.run("next_day", [*SYNTHETIC, *brief, "model=logistic", "preprocessor.calibrate=none"])
    assert result.verdict == "inconclusive" and "4 blocks of 100D" in result.undefined["info_gain"]
    assert result.metrics["mcc"] > 0 and "mcc_low" not in result.metrics


def test_real_signals_have_no_skill_going_forward(real_data, workspace):
    result = qb.run("next_day", ["refit=false"])
    assert result.verdict == "no_skill"
    assert abs(result.metrics["mcc"]) < 0.05
    assert result.metrics["recent_brier"] < result.metrics["baseline_brier"]


def test_the_published_split_scores_as_well_on_shifted_signals(real_data, workspace):
    result = qb.run("next_day", ["protocol=published", "refit=false"])
    assert min(result.metrics["mcc"], result.metrics["control_mcc"]) > 0.65
    assert result.leaks.keys() == {"shared_time", "future_training"}
    assert result.metrics["midway_mcc"] < result.metrics["mcc"]
    assert "p_value" not in result.metrics
    assert "comes from the leak" in " ".join(result.conclusions)


def test_the_wells_have_no_skill(real_data, workspace):
    assert qb.run("next_day", ["dataset=petrignano", "refit=false"]).verdict == "no_skill"


def test_the_audit_passes_the_prospective_protocol_and_fails_the_published():
    overrides = [*SYNTHETIC, "dataset.years=1"]
    assert qb.audit("next_day", overrides).passed
    assert not qb.audit("next_day", [*overrides, "protocol=published"]).passed
