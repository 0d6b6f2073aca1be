"""The exceptions that quakebench raises on purpose."""

import contextlib
import difflib
import importlib.util
from collections.abc import Iterable
from types import ModuleType


class QuakebenchError(Exception):
    """The root of quakebench's own exceptions."""


class UserError(QuakebenchError):
    """A mistake in a config, a file or a command. The message gives the value, the cause and the way out."""


class LeakError(UserError):
    """Test data would reach the forecast, and the config says `on_leak: refuse`."""


def unknown(what: str, name: object, known: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the closest matches and the full list."""
    names = sorted(known)
    close = difflib.get_close_matches(str(name).lower(), names, n=3)
    hint = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
    return UserError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(names) or '(none)'}.")


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say which extra installs it."""
    check_extra(module, extra, purpose)
    return importlib.import_module(module)


def check_extra(module: str, extra: str, purpose: str) -> None:
    """As `require`, without the time that importing takes. It suits a plugin's `check`."""
    with contextlib.suppress(ModuleNotFoundError):  # Its package is missing too.
        if importlib.util.find_spec(module):
            return
    raise UserError(
        f"{purpose} needs {module}, which comes with the '{extra}' extra. "
        f'In the quakebench folder, run: pip install ".[{extra}]"'
    )
