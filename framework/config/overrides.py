"""Overrides as users type them, turned into Hydra's stricter grammar."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from quakebench.config.groups import NAMED_SLOTS, SINGLE_SLOTS, presets
from quakebench.core.registry import Registry
from quakebench.errors import UserError

Overrides: TypeAlias = Iterable[str] | Mapping[str, Any]

# The name of the slot that `preprocessor=NAME`, `evaluator=NAME` or `reference=NAME` adds.
EXTRA = "extra"
# Hydra takes only plain keys in a mapping, so one such as a site's name passes through it in hexadecimal.
_KEY, _SPELT = re.compile(r"(?<=[{,])\s*([^{}\[\],:]+?)\s*(?=:)"), re.compile(r"_hex_([0-9a-f]+)_")
_PLAIN = re.compile(r"""[\w\s/:+.$%*@?|-]*|'.*'|".*\"""", re.ASCII)


def as_pairs(overrides: Overrides) -> dict[str, str]:
    """Keys without their `+` signs, and values that Hydra can parse. A later override of a key wins."""
    if isinstance(overrides, Mapping):
        return {key: _written(value) for key, value in overrides.items()}
    pairs = {}
    for text in [overrides] if isinstance(overrides, str) else overrides:
        key, equals, value = text.partition("=")
        if not equals or not re.fullmatch(r"\+{0,2}[\w./@-]+", key, re.ASCII):
            raise UserError(f"{text!r} is not an override. Write key=value, such as model=svm or seed=1.")
        pairs[key if is_hydras(key) else key.lstrip("+")] = _parsable(value)
    return pairs


@lru_cache(maxsize=1024)
def parse(key: str, value: str) -> Override:
    """One override, as Hydra reads it."""
    try:
        return OverridesParser.create().parse_override(f"{key}={with_plain_keys(value)}")
    except HydraException as error:
        raise UserError(f"Cannot read the override {key}={value}: {str(error).splitlines()[0]}") from None


def value_of(key: str, value: str) -> Any:
    """What an override that is no sweep sets."""
    return _with_own_keys(parse(key, value).value())


def with_plain_keys(value: str) -> str:
    """A value whose mappings have only keys that Hydra can read. `value_of` restores them."""

    def plain(key: re.Match[str]) -> str:
        if re.fullmatch(r"[\w ./-]+", key[1], re.ASCII) or "{" not in value[: key.start()]:
            return key[0]
        return "_hex_" + key[1].strip("'\"").encode().hex() + "_"

    return value if value.startswith(("'", '"')) else _KEY.sub(plain, value)


def _with_own_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {_with_own_keys(key): _with_own_keys(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_own_keys(item) for item in value]
    return _SPELT.sub(lambda key: bytes.fromhex(key[1]).decode(), value) if isinstance(value, str) else value


def is_hydras(key: str) -> bool:
    """Whether a key configures Hydra itself, and not the study."""
    return key.lstrip("+").startswith("hydra")


def group_of(key: str) -> str | None:
    """Hydra's name for the config group that a key chooses from, or None if the key sets a value."""
    slot, _, name = key.partition(".")
    if key == "protocol" or ("@" in key and "hydra" not in key):
        return key
    if key in SINGLE_SLOTS:
        return key if SINGLE_SLOTS[key] == key else f"{SINGLE_SLOTS[key]}@{key}"
    if slot in NAMED_SLOTS and "." not in name:
        return f"{NAMED_SLOTS[slot]}@{slot}.{name or EXTRA}"
    return None


def for_hydra(choices: Mapping[str, str], chosen: Collection[str]) -> list[str]:
    """Choices of plugins and presets as Hydra's overrides, given the groups that the experiment already uses."""
    groups = {str(group_of(key)): "none" if value == "null" else value for key, value in choices.items()}
    return [f"{'' if group in chosen else '+'}{group}={value}" for group, value in groups.items()]


def check_choices(pairs: Mapping[str, str], registry: Registry, options: Callable[[str], list[str]]) -> None:
    """Refuse a misspelt plugin or preset before any job starts. `options` lists a config group."""
    for key, value in pairs.items():
        kind, override = (group_of(key) or "").partition("@")[0], parse(key, value)
        if not kind or value == "null" or (override.is_sweep_override() and not override.is_choice_sweep()):
            continue
        known = options(kind)
        for written in (
            override.sweep_string_iterator() if override.is_sweep_override() else [str(override.value())]
        ):
            if (name := written.strip("'\"")) not in known:
                raise registry.unknown(kind, name, known)
            if name in registry.names(kind) and name in presets(kind):
                raise UserError(
                    f"{registry.entry(kind, name).origin} names a {kind} {name!r}, as a preset does. Rename it."
                )


def _parsable(value: str) -> str:
    """Quote what Hydra would reject, such as accents, brackets or `=` in a file name."""
    if re.search(r"[./\\]", value) and os.path.isfile(value):  # noqa: PTH113
        return _quoted(value)
    try:
        parse("key", value)
    except UserError:
        return re.sub(r"[^\[\]{},]+", _quoted_item, value)
    return value


def _quoted_item(part: re.Match[str]) -> str:
    """One item of a list or a sweep. Inside braces, its key stays as it is."""
    before = part.string[: part.start()]
    if before.count("{") > before.count("}") and ":" in part[0]:
        key, _, item = part[0].partition(":")
        return f"{key}:{_quoted_if_needed(item)}"
    return _quoted_if_needed(part[0])


def _quoted_if_needed(text: str) -> str:
    return text if _PLAIN.fullmatch(text.strip()) else _quoted(text.strip())


def _quoted(text: str) -> str:
    return str(QuotedString(text, Quote.single).with_quotes())


def _written(value: Any) -> str:
    """A Python value in Hydra's grammar."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_written, value)) + "]"
    if value is None or isinstance(value, bool | int | float):
        return "null" if value is None else str(value)
    return (
        str(value)
        if re.fullmatch(r"(?!(?i:null|true|false|inf|nan)$)[A-Za-z]\w*", str(value), re.ASCII)
        else _quoted(str(value))
    )
