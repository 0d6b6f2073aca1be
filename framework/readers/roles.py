"""What the headers of columns mean."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from quakebench.data.arrays import Floats
from quakebench.errors import unknown
from quakebench.readers.files import File


def _vocabulary(**words: str) -> dict[str, list[str]]:
    return {role: text.split() for role, text in words.items()}


# For each role, the keys of the headers that mean it, best first.
TIME_ROLES = _vocabulary(
    time="origintime datetime timestamp time timestring eventtime isotime dateandtime dateheure fechahora "
    "tempoorigine datumzeit zeitstempel oluszamani 发震时刻 发震时间 时间 epoch unixtime utc elapsed "
    "elapsedtime decimalyear decyear mjd",
    date="date origindate eventdate yyyymmdd yyymmdd olustarihi tarih fecha datum 日期 发震日期 levdt",
    clock="clock timeofday hhmmss hhmmssss hhmm saat hora heure uhrzeit zeit ora",
    timezone="timezone tz tzcd utcoffset",
    year="year yr yyyy yy anno ano jahr annee yil 年",
    month="month mo mon mese mes monat mois ay 月",
    day="day dy dd da giorno dia tag jour gun 日",
    day_of_year="dayofyear doy jday julianday",
    hour="hour hr hh ho stunde 时",
    minute="minute min mi mn minuto dakika 分",
    second="second sec ss se seconds segundo saniye 秒",
)
PLACE_ROLES = _vocabulary(
    latitude="latitude lat latitud latitudine enlem breite breitengrad evla latdef latn originlatitude 纬度",
    longitude="longitude lon long lng longitud longitudine boylam lange langengrad evlo londef lone "
    "originlongitude 经度",
)
CATALOG_ROLES = {
    **TIME_ROLES,
    **PLACE_ROLES,
    **_vocabulary(
        magnitude="magnitude mag prefmag preferredmagnitude xm magnitud magnitudo magnitudevalue buyukluk "
        "mwdef 震级 震级m m",
        depth="depth dep focaldepth hypocentraldepth evdp derinlik der profundidad profondita profondeur "
        "tiefe prof depdef 深度 震源深度",
        magnitude_type="magnitudetype magtype mtype typemag magscale 震级类型",
        event_type="eventtype evtype etype et type tip 事件类型",
        id="eventid publicid evid eqid unid depremkodu id",
    ),
}
SIGNAL_ROLES = {
    **TIME_ROLES,
    **PLACE_ROLES,
    **_vocabulary(
        station="station stationid stationcode site siteno siteid sta stn stationname sitename well wellid",
        channel="channel variable parameter element component quantity sensor series measurement datatype",
        value="value val reading datavalue result",
        unit="unit units",
    ),
}
SCALES = ("mw", "mww", "ml", "mlv", "ms", "mb", "md", "mj", "mjma", "mn")
"""Columns that hold one kind of magnitude, in order of preference."""
FREE_TEXT = frozenset(
    {
        "place",
        "location",
        "region",
        "regionname",
        "eventlocationname",
        "yer",
        "comment",
        "comments",
        "remarks",
    }
)
KNOWN_NAMES = frozenset(
    {word for roles in (CATALOG_ROLES, SIGNAL_ROLES) for words in roles.values() for word in words}
    | {*SCALES}
)

_UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\s*$")
_QUALIFIER = re.compile(
    r"[\s_/,.-]+((utc?|gmt)\s*([+-][\d:.]+)?|local|[a-z]{1,3}[sd]t|[cew]et|km|m|deg|degrees|s|ms|sec)$"
    r"|^(utc|gmt|local)[\s_]*(?=[dt])|(?<=[a-z]{3})(utc|gmt|km)$"
)
_LETTER_RUN = [("y", "year"), ("m", "month"), ("d", "day"), ("h", "hour"), ("m", "minute"), ("s", "second")]


def split_unit(header: str) -> tuple[str, str]:
    """`North (mm)` as its name and its unit."""
    match = _UNIT.search(header)
    return (header[: match.start()], match[1].strip()) if match and match.start() else (header, "")


@lru_cache(maxsize=4096)
def key(header: str) -> str:
    """A header without its case, accents, punctuation, unit or time zone."""
    name = (
        split_unit(unicodedata.normalize("NFKC", header[:200]).strip())[0].casefold().replace("\u0131", "i")
    )
    return _letters(name) if _letters(name) in KNOWN_NAMES else _letters(_QUALIFIER.sub("", name.strip()))


def _letters(name: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", name) if letter.isalnum())


def counts_backwards(file: File, header: str, degrees: Floats) -> bool:
    """Whether a column such as `Longitude (W)` needs its sign changed. If so, that is noted."""
    if (degrees < 0).any() or not re.search(r"[(\[°\s_](w|s|west|south)[)\]]?$", header.lower()):
        return False
    file.notes.append(f"The header {header!r} counts westward or southward, so its sign was changed.")
    return True


def find_roles(file: File, names: Sequence[str], vocabulary: Mapping[str, list[str]]) -> dict[str, int]:
    """The column for each role: as the option `columns` says, and otherwise by the header."""
    keys = [key(name) for name in names]
    stated = stated_roles(file, names, vocabulary)
    guesses = list(_abbreviated_time(keys).items())
    for role, words in vocabulary.items():
        guesses += [(role, column) for word in words for column in _named(word, keys, names)]
    roles = {role: column for role, column in stated.items() if column is not None}
    for role, column in guesses:
        if role not in roles and role not in stated and column not in roles.values():
            roles[role] = column
    return roles


def _named(word: str, keys: list[str], names: Sequence[str]) -> list[int]:
    """The columns with a key. Of a local time and a UTC time, the second comes first."""
    columns = [column for column, each in enumerate(keys) if each == word]
    return sorted(columns, key=lambda column: not re.search("utc|gmt", names[column], re.IGNORECASE))


def stated_roles(file: File, names: Sequence[str], vocabulary: Collection[str]) -> dict[str, int | None]:
    """The roles that the option `columns` gives. None says that no column has the role."""
    given = file.options.columns
    roles: dict[str, int | None] = {}
    for role, header in given.items() if isinstance(given, dict) else ():
        if role not in vocabulary:
            raise file.error(str(unknown("role in the option columns", role, vocabulary)))
        roles[role] = None if header is None else column_named(file, header, names)
    return roles


def column_named(file: File, header: str, names: Sequence[str]) -> int:
    """The column with a header, given in full or without its unit, in any letter case."""
    for spell in (str.strip, str.casefold, lambda name: split_unit(name)[0].casefold()):
        spelt = [spell(name) for name in names]
        if spell(header) in spelt:
            return spelt.index(spell(header))
    raise file.error(str(unknown("column", header, filter(None, names[:200]))))


def _abbreviated_time(keys: list[str]) -> dict[str, int]:
    """Columns headed like `y m d h m s`, where only the order tells the month from the minute."""
    for start in range(len(keys) - 2):
        run = {}
        for column, (letter, role) in zip(range(start, len(keys)), _LETTER_RUN, strict=False):
            if set(keys[column]) != {letter} and keys[column] not in TIME_ROLES[role]:
                break
            run[role] = column
        if len(run) >= 3:
            return run
    return {}
