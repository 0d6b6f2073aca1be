"""The files that a dataset reads: its own downloads, or a user's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from quakebench import Catalog, Download, Series, UserError

Read = TypeVar("Read", Catalog, Series)


def credited(data: Read, downloads: Sequence[Download]) -> Read:
    """The data, with each downloaded file's credit on its source."""
    credit = {each.sha256: each.credit for each in downloads}
    return replace(data, sources=tuple(replace(each, credit=credit[each.sha256]) for each in data.sources))


def absolute(files: Any) -> Any:
    """File entries with their paths made absolute."""
    if isinstance(files, list):
        return [absolute(each) for each in files]
    if isinstance(files, dict):
        return {**files, "path": absolute(files["path"])}
    return files and str(Path(files).expanduser().resolve())


def check_options(key: str, files: object, options: Mapping[str, Any]) -> None:
    """Refuse reader options with no files of the user's, since a dataset's own files ignore them."""
    if options and files is None:
        raise UserError(
            f"dataset.{key.removesuffix('s')}_options is for your own files, and dataset.{key} names none. "
            "Set it, or leave the options out."
        )
