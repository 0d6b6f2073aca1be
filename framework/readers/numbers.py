"""Numbers as people write them: with decimal commas, digit groups, hemispheres and marks for no value."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quakebench.data.arrays import Floats
from quakebench.readers.table import BadCell, Table, as_mask, as_text

NO_VALUE = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nd", "n.d.", "missing", "#n/a", "<na>", "\\n"}
    | {"-", "--", "---", "-.-", "-,-", ".", "?", "\u2013", "\u2014"}
)
HEMISPHERES = {"latitude": "NS", "longitude": "EW"}
_GAPS = " '\u00a0\u202f\u2009\u2019"
_NUMBER = re.compile(
    rf"[-+\u2212]?(\d+([.,{_GAPS}]\d\d\d)*([.,]\d*)?|[.,]\d+)([eEdD][-+]?\d+)?(\s*°?\s*[NSEW]|°)?"
)
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
_EITHER = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d\d\d")
# Such as "(3.2)", "<0.1" or "12 mm": meant as numbers, so they are reported and not passed over as text.
_DECORATED = re.compile(r"\W{0,2}\d[\d.,]*\s?\D{0,5}")


def is_number(cell: str) -> bool:
    """Whether text is a number in any of the spellings that can be read."""
    return len(cell) < 400 and _NUMBER.fullmatch(cell) is not None


def is_numeric(table: Table, column: int) -> bool:
    """Whether a column is meant to hold numbers, although some of its cells may be damaged."""
    missing = NO_VALUE | {marker.lower() for marker in table.file.options.missing}
    cells = [cell for cell in table.sample[column] if cell.lower() not in missing][:200]
    return not cells or 4 * sum(bool(is_number(c) or _DECORATED.fullmatch(c)) for c in cells) >= len(cells)


def missing_numbers(markers: Iterable[str]) -> list[float]:
    """The marks for no value that are numbers."""
    numbers = []
    for marker in markers:
        with suppress(ValueError):
            numbers.append(float(marker.replace(",", ".")))
    return numbers


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that some cells show, or None if all can be read either way, as 1,234 can."""
    marks = set()
    for cell in cells:
        if ("," in cell or "." in cell) and is_number(cell) and not _EITHER.fullmatch(cell):
            last = max(".,", key=cell.rfind)
            marks.add(last if cell.count(last) == 1 else ".,".replace(last, ""))
    return "," if "," in marks else "." if marks else None


@dataclass(frozen=True)
class Numbers:
    """Converts a column to floats, with NaN for what is missing."""

    decimal: str | None = None
    stated: bool = False
    """Whether the user named the decimal mark, so that the other mark can only group digits."""
    missing: tuple[str, ...] = ()
    hemispheres: str = ""
    """The letters for positive and negative, such as `NS`."""

    @classmethod
    def of(cls, table: Table, columns: Iterable[int]) -> "Numbers":
        """The converter for some columns of a table, which share their decimal mark."""
        options = table.file.options
        mark = options.decimal or decimal_mark(cell for i in columns for cell in table.sample[i][:200])
        if mark == ",":
            table.file.notes.append("Numbers were read with a decimal comma.")
        return cls(mark, options.decimal is not None, options.missing)

    def as_role(self, role: str) -> "Numbers":
        """The converter for a role. A latitude or a longitude may end in the letter of its hemisphere."""
        return replace(self, hemispheres=HEMISPHERES.get(role, ""))

    def __call__(self, cells: pa.Array) -> Floats:
        values = self._plain(cells)
        if values is None:
            values = self._spelt(as_text(cells))
        for number in missing_numbers(self.missing):
            values[values == number] = np.nan
        if np.isinf(values).any():
            values[np.isinf(values)] = np.nan  # a logger's mark for out of range
        return values

    def _plain(self, cells: pa.Array) -> Floats | None:
        if pa.types.is_float32(cells.type):
            cells = cells.cast(pa.string())  # so that 4.1 stays 4.1
        elif self.decimal == "," and pa.types.is_string(cells.type):
            if pc.any(pc.match_substring(cells, ".")).as_py():
                return None
            cells = pc.replace_substring(cells, ",", ".")
        if pa.types.is_string(cells.type) and any(" " in (cell or "") for cell in cells[:8].to_pylist()):
            cells = pc.ascii_trim_whitespace(cells)
        with suppress(pa.ArrowInvalid):
            _floats(cells[:64])  # a cast is slow to fail where every cell does
            return _floats(cells)
        with suppress(pa.ArrowInvalid):
            return _floats(self._without_marks(as_text(cells)))
        return None

    def _without_marks(self, text: pa.Array) -> pa.Array:
        marks = pa.array([*NO_VALUE, *(marker.lower() for marker in self.missing)])
        text = pc.utf8_lower(text)
        return pc.if_else(pc.is_in(text, marks), None, text)

    def _spelt(self, text: pa.Array) -> Floats:
        text = pc.replace_substring(self._without_marks(text), "\u2212", "-")
        if self.hemispheres:
            plus, minus = tuple(self.hemispheres.lower())
            text = pc.replace_substring_regex(text, rf"^([\d.,]+)\s*°?\s*{minus}$", r"-\1")
            text = pc.replace_substring_regex(text, rf"^([\d.,]+)\s*°?\s*{plus}$|°$", r"\1")
        text = pc.replace_substring_regex(self._with_point(text), r"(\d)d([-+]?\d)", r"\1e\2")
        bad = as_mask(pc.invert(pc.match_substring_regex(text, _PLAIN + "|^[-+]?inf$")))
        if bad.any():
            raise BadCell(
                bad.argmax(),
                "is not a plain number. Correct it, unless it means that there is no value",
                "missing=[TEXT] if it does",
            )
        return _floats(text)

    def _with_point(self, text: pa.Array) -> pa.Array:
        """Drop the marks between groups of digits, and write the decimal mark as a point."""
        group = r"\." if self.decimal == "," else ","
        if not self.stated and self.decimal != ".":
            either = as_mask(pc.match_substring_regex(text, rf"^[-+]?[1-9]\d{{0,2}}{group}\d\d\d$"))
            if either.any():
                raise BadCell(
                    either.argmax(), "may have decimals or thousands", "decimal=comma or decimal=point"
                )
        mark = re.escape(self.decimal or ".")
        grouped = pc.match_substring_regex(
            text, rf"^[-+]?[1-9]\d{{0,2}}([{group}{_GAPS}]\d\d\d)+({mark}\d*)?$"
        )
        text = pc.if_else(grouped, pc.replace_substring_regex(text, f"[{group}{_GAPS}]", ""), text)
        if self.decimal == ",":
            return pc.replace_substring(text, ",", ".")
        commas = as_mask(pc.match_substring_regex(text, r"^[-+]?\d*,\d+$"))
        if commas.any():
            raise BadCell(commas.argmax(), "has a decimal comma, unlike the first rows", "decimal=comma")
        return text


def _floats(cells: pa.Array) -> Floats:
    return np.array(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
