from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from quakebench import UserError
from quakebench.config.build import build
from quakebench.config.compose import Composer
from quakebench.config.groups import experiments
from quakebench.config.overrides import as_pairs, parse, value_of
from quakebench.core.cache import Cache
from quakebench.core.registry import Registry


def config(experiment, *overrides):
    registry = Registry.load()
    return build(Composer(experiment, overrides, registry).one().config, registry, Cache()).config


@pytest.mark.parametrize("experiment", list(experiments()))
@pytest.mark.parametrize("protocol", ["prospective", "published"])
def test_every_study_composes_under_both_protocols(experiment, protocol):
    assert config(experiment, f"protocol={protocol}")["on_leak"] == (
        "tag" if protocol == "published" else "refuse"
    )


def test_choices_and_values_combine():
    chosen = config(
        "next_day",
        "protocol=published",
        "model=svm",
        "model.C=3",
        "splitter=forward",
        "preprocessor.resample=smote",
    )
    assert (chosen["model"]["name"], chosen["model"]["C"], chosen["splitter"]["name"]) == (
        "svm",
        3,
        "forward",
    )
    assert chosen["preprocessor"]["resample"]["k_neighbors"] == 5
    assert "calibrate" not in chosen["steps"]


def test_steps_and_evaluators_can_be_added_and_removed():
    chosen = config(
        "next_day",
        "preprocessor.scale=none",
        "preprocessor=standardize",
        "evaluator.repeats.n=3",
        "reference.recent=none",
    )
    assert chosen["steps"] == ["pressure", "features", "impute", "extra", "resample", "calibrate"]
    assert chosen["evaluator"]["repeats"]["n"] == 3
    assert "reference" not in chosen


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model=svn", "Did you mean 'sv"),
        ("model.max_dept=3", "Did you mean 'max_depth'"),
        ("sed=3", "Did you mean 'seed'"),
        ("protocol=publishd", "Did you mean 'published'"),
        ("preprocessor.resampl=smote", "Did you mean 'resample'"),
        ("preprocessor.feature.window=2D", "Did you mean 'preprocessor.features'"),
        ("model.max_depth=-1", "max_depth=-1 is not valid"),
        ("dataset.start=yesterday", "not an ISO date"),
        ("model.search.max_depth=[int,5,2]", "LOW < HIGH"),
        ("tuner.n_trials=5", "tuner is none"),
        ("target=evnt", "Did you mean 'event'"),
        ("seed=0,1", "Add -m"),
        ("seed", "not an override"),
        ("model=svr", "model 'svr' works with a count.*preprocessor 'daily'"),
        (
            "steps=[impute,features,pressure,scale,resample,calibrate]",
            "'impute' takes table, but the dataset",
        ),
        ("model._target_=os.system", "Unknown parameter"),
    ],
)
def test_mistakes_are_refused_with_the_cause(override, message):
    with pytest.raises(UserError, match=message):
        config("next_day", override)


def test_a_users_file_may_share_its_name_with_the_study_that_it_extends(tmp_path):
    file = tmp_path / "next_day.yaml"
    file.write_text(
        "defaults: [next_day, _self_]\nseed: 7\nprotocol: published\n"
        "model: {name: svm, C: 5}\npreprocessor: {resample: smote}"
    )
    chosen = config(file)
    assert (chosen["seed"], chosen["model"]["C"], chosen["splitter"]["name"]) == (7, 5, "leave_region_out")
    assert chosen["preprocessor"]["resample"]["name"] == "smote"
    assert config(file, "model=logistic")["model"] == {"name": "logistic", "C": 1, "search": {}}


def test_a_stored_config_can_be_run_again(tmp_path):
    original = config("monthly_weather", "protocol=published", "tuner=ego", "model.search.C=[log,1,10]")
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(original, sort_keys=False))
    assert config(tmp_path / "config.yaml") == original
    assert config(tmp_path / "config.yaml", "model=mlp")["model"]["name"] == "mlp"


@pytest.mark.parametrize(
    "text", ["", "- a", "a: [", "defaults: [nxt_day]", "defaults: [next_day]\nmodel: [1]"]
)
def test_a_bad_file_gets_a_message(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError):
        config(tmp_path / "mine.yaml")


names = st.text("aé地 _-=()&#", min_size=1, max_size=8).map(lambda stem: f"data/x{stem}.csv")


@given(st.lists(names, min_size=1, max_size=3))
def test_file_names_need_no_quotes(files):
    assert parse("k", as_pairs([f"k={files[0]}"])["k"]).value() == files[0]
    assert parse("k", as_pairs([f"k=[{','.join(files)}]"])["k"]).value() == files
    assert parse("k", as_pairs([f"k=[{{path:{files[0]},n:1}}]"])["k"]).value() == [{"path": files[0], "n": 1}]


leaves = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text("ab1 ,'é[\\=", max_size=6)
)


@given(
    st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "B c"]), inner),
    )
)
def test_python_values_arrive_unchanged(value):
    assert parse("k", as_pairs({"k": value})["k"]).value() == value


def test_a_path_is_text():
    assert parse("k", as_pairs({"k": [Path("a b/é.csv")]})["k"]).value() == ["a b/é.csv"]


@pytest.mark.parametrize("name", ["Città di Castello", "<script>", "=1+1", "Sant'Elia (2)", "井"])
def test_a_site_may_have_any_name(name):
    sites = {name: [43.4, 12.2], "B": [1.0, 2.0]}
    assert config("next_day", f"dataset.sites={{{name}:[43.4,12.2], B:[1,2]}}")["dataset"]["sites"] == sites
    assert value_of("sites", as_pairs({"sites": sites})["sites"]) == sites
    jobs, _ = Composer("next_day", [f"dataset.sites={{{name}:[1,2]}},{{B:[3,4]}}"], Registry.load()).every()
    assert [list(job.config["dataset"]["sites"]) for job in jobs] == [[name], ["B"]]
