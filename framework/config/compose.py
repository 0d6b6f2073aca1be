"""Hydra: from an experiment and overrides to a config, or to the configs of a sweep."""

import contextlib
import copy
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from quakebench.config.groups import NAMED_SLOTS, SINGLE_SLOTS, experiments
from quakebench.config.overrides import (
    Overrides,
    as_pairs,
    check_choices,
    for_hydra,
    group_of,
    is_hydras,
    parse,
    value_of,
    with_plain_keys,
)
from quakebench.core.registry import Registry
from quakebench.errors import UserError, check_extra, unknown

# A user's file goes by this name, so that it may share its own with the built-in study that it extends.
_USER_FILE = "_user_experiment"
MAX_JOBS = 100_000


@dataclass(frozen=True)
class Job:
    """A composed config, and the overrides that tell it from its experiment."""

    config: dict[str, Any]
    overrides: list[str]


class Composer:
    """One experiment with its overrides. It leaves alone any Hydra application that it is called from."""

    def __init__(self, experiment: str | Path, overrides: Overrides, registry: Registry) -> None:
        setbase("1.3")
        search_path = create_config_search_path("pkg://quakebench.experiments")
        search_path.append("quakebench", "pkg://quakebench.conf", SearchPathQuery("main"))
        for kind, name in registry.entries:
            ConfigStore.instance().store(group=kind, name=name, node={"name": name})
        self._typed = pairs = as_pairs(overrides)
        with _as_user_errors():
            if str(experiment) in experiments():
                self._name = str(experiment)
            else:
                self._name = _USER_FILE
                body, choices = _read_user_file(Path(experiment), pairs)
                ConfigStore.instance().store(name=_USER_FILE, node=body)
                search_path.append(
                    "user", f"file://{Path(experiment).resolve().parent}", SearchPathQuery("quakebench")
                )
                pairs = {**choices, **pairs}
            self._loader = ConfigLoaderImpl(config_search_path=search_path)
            check_choices(pairs, registry, self._loader.get_group_options)
            _check_launcher(pairs.get("hydra/launcher", ""))
        self._pairs, self._composed = pairs, dict[Any, DictConfig]()

    @property
    def typed(self) -> list[str]:
        """The overrides as they were given."""
        return [f"{key}={value}" for key, value in self._typed.items()]

    def one(self) -> Job:
        """The config of a single run."""
        for key, value in self._pairs.items():
            if parse(key, value).is_sweep_override():
                raise UserError(
                    f"{key}={value} names several values. Add -m to run each, or write [a,b] for a list."
                )
        return self._job(self._pairs)

    def every(self) -> tuple[list[Job], DictConfig]:
        """The jobs of Hydra's multirun, and the config that chooses their launcher."""
        with _as_user_errors():
            written = [f"{key}={value}" for key, value in self._pairs.items() if is_hydras(key)]
            master = self._loader.load_configuration(self._name, written, RunMode.MULTIRUN, from_shell=False)
            if not master.hydra.sweeper._target_.endswith(".BasicSweeper"):
                raise UserError(
                    "Only Hydra's basic sweeper is supported. To search parameters, use tuner=optuna."
                )
            listed = as_pairs(
                [f"{key}={value}" for key, value in (master.hydra.sweeper.params or {}).items()]
            )
            self._typed, pairs = {**listed, **self._typed}, {**self._pairs, **listed, **self._typed}
            choices = [_sweep_values(key, value, self._loader) for key, value in pairs.items()]
        if not 0 < math.prod(map(len, choices)) <= MAX_JOBS:
            raise UserError(
                f"A sweep may have from 1 to {MAX_JOBS:,} jobs, and this has {'more' if all(choices) else 'none'}."
            )
        return [self._job(dict(zip(pairs, values, strict=True))) for values in product(*choices)], master

    def _job(self, pairs: Mapping[str, str]) -> Job:
        """Jobs that choose the same plugins share one composition, which is the slow part."""
        own = {key: value for key, value in pairs.items() if not is_hydras(key)}
        with _as_user_errors():
            if (groups := tuple(item for item in own.items() if group_of(item[0]))) not in self._composed:
                whole = self._loader.load_configuration(
                    self._name, self._groups(own), RunMode.RUN, from_shell=False
                )
                self._composed[groups] = OmegaConf.masked_copy(
                    whole, [str(key) for key in whole if key != "hydra"]
                )
            config = copy.deepcopy(self._composed[groups])
            for key, value in own.items():
                if not group_of(key):
                    OmegaConf.update(config, key, value_of(key, value), force_add=True)
            resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        return Job(resolved, [f"{key}={value}" for key, value in own.items() if key in self._typed])

    def _groups(self, pairs: Mapping[str, str]) -> list[str]:
        """The overrides that choose from groups. Which groups a study already uses depends on its protocol."""
        protocol = [f"protocol={pairs['protocol']}"] if "protocol" in pairs else []
        chosen = {key: value for key, value in pairs.items() if group_of(key)}
        if not chosen:
            return []
        return for_hydra(
            chosen,
            self._loader.compute_defaults_list(self._name, protocol, RunMode.RUN).overrides.known_choices,
        )


def _sweep_values(key: str, value: str, loader: ConfigLoaderImpl) -> list[str]:
    if not parse(key, value).is_sweep_override():
        return [value]
    override = OverridesParser.create(loader).parse_override(
        f"{group_of(key) or key}={with_plain_keys(value)}"
    )
    if not override.is_discrete_sweep():
        raise UserError(f"{key}={value} is no list of values. To search a range, use a tuner.")
    return list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))


def _check_launcher(name: str) -> None:
    if "slurm" in name or "submitit" in name:
        check_extra("hydra_plugins.hydra_submitit_launcher", "slurm", f"hydra/launcher={name}")


def _read_user_file(file: Path, typed: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    """A file's config, and apart from it the plugins that it names, which are chosen as on the command line."""
    if not file.is_file():
        if file.suffix.lower() in (".yaml", ".yml"):
            raise UserError(f"There is no experiment file {file}.")
        raise unknown("experiment", str(file), experiments())
    body: Any = OmegaConf.to_container(OmegaConf.load(file))
    if not isinstance(body, dict) or not isinstance(body.get("defaults", []), list) or not body:
        raise UserError(
            f"{file} is not an experiment. Start it with `defaults: [next_day, _self_]`, then settings."
        )
    holders = {key: (body, key) for key in [*SINGLE_SLOTS, *(["protocol"] if "defaults" in body else [])]}
    for slot in NAMED_SLOTS:
        named = body.get(slot)
        holders |= (
            {f"{slot}.{key}": (named, key) for key in named}
            if isinstance(named, dict)
            else {slot: (body, slot)}
        )
    choices = {}
    for key, (holder, name) in holders.items():
        if name in holder and not isinstance(holder[name], dict):
            choices[key] = holder.pop(name)
        elif "name" in holder.get(name, {}):
            choices[key] = holder[name].pop("name")
            if key in typed:  # Its parameters belong to the plugin that the command line replaces.
                del holder[name]
    defaults = body.setdefault("defaults", ["base"])
    if "_self_" not in defaults:
        overriding = [
            isinstance(each, dict) and next(iter(each)).startswith("override ") for each in defaults
        ]
        defaults.insert(overriding.index(True) if any(overriding) else len(defaults), "_self_")
    return {"experiment": file.stem, **body}, as_pairs(choices)


@contextlib.contextmanager
def _as_user_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeError) as error:
        message = str(error).split("Config search path")[0].split("\n    full_key")[0].strip()
        raise UserError(
            f"The config cannot be composed. {message.replace(_USER_FILE, 'your file')}"
        ) from error
