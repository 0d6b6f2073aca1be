"""The base of datasets that query an FDSN event service."""

import hashlib
import json
import math
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from quakebench import (
    DAY_S,
    Catalog,
    Context,
    Count,
    Dataset,
    Date,
    NonNegative,
    Observations,
    Positive,
    PositiveInt,
    UserError,
    data_folder,
    read_catalog,
    replacing,
    to_iso,
    to_seconds,
)
from quakebench.plugins.datasets._sites import SiteDataset
from quakebench.plugins.preprocessors._maps import box_of

KM_PER_DEGREE = 110.5
"""A little under the true figure, so that the service's circle holds the whole of the study's."""


class FdsnDataset(SiteDataset):
    """Its own catalogue is the answer to a query, kept in the data folder."""

    own_catalog_takes_options = True

    url: str = "https://earthquake.usgs.gov/fdsnws/event/1/query"
    """The address of the service's query method, or just of its host."""
    min_magnitude: float = 2.5
    """The smallest magnitude to download."""
    history: Date | None = None
    """Download events from this date, to have some history before `start`."""
    format: Literal["text", "csv"] | None = None
    """The standard is text. The USGS's text does not mark blasts, so there the default is its csv."""
    page_size: PositiveInt = 10_000
    """The most events to ask for at once."""
    retries: Count = 4
    """How often to repeat a request that failed or was cut off."""
    retry_wait_s: NonNegative = 2.0
    """The wait before the first repeat. It doubles each time."""
    timeout_s: Positive = 120.0
    """How long the service may stay silent."""

    def check(self) -> None:
        super().check()
        try:
            parts = urlsplit(self.url)
            valid = (
                parts.scheme in ("http", "https") and parts.hostname and not parts.query and parts.port != 0
            )
        except ValueError:
            valid = False
        if not valid or not self.url.isascii():
            raise UserError(
                f"dataset.url={self.url!r} is not an address like https://HOST/fdsnws/event/1/query."
            )

    def own_catalog(self, context: Context) -> Catalog:
        (start_s, end_s), queries = self._period_s(), self._queries()
        request = json.dumps([self._address, self._format, queries, start_s, end_s])
        name = f"fdsn/{hashlib.sha256(request.encode()).hexdigest()[:20]}.{self._format}"
        places = [folder / name for folder in _cache_folders()]
        path = next((each for each in places if each.exists()), None)
        path = path or _store(self._download(queries, start_s, end_s, context), places)
        catalog = read_catalog(path, **self.catalog_options).above(self.min_magnitude)
        catalog = catalog.select((catalog.time_s >= start_s) & (catalog.time_s < end_s))
        credit = f"{self._address}, M >= {self.min_magnitude:g}, {to_iso(start_s)} to {to_iso(end_s)}"
        return replace(
            catalog, span_s=(start_s, end_s), sources=(replace(catalog.sources[0], credit=credit),)
        )

    def for_prediction(self, observations: Observations) -> Dataset:
        return super().for_prediction(observations).with_parameters({"history": self.history or self.start})

    @property
    def _address(self) -> str:
        base = self.url.rstrip("/").removesuffix("/query")
        return f"{base}{'' if urlsplit(base).path else '/fdsnws/event/1'}/query"

    @property
    def _format(self) -> str:
        return self.format or ("csv" if str(urlsplit(self.url).hostname).endswith(".usgs.gov") else "text")

    def _period_s(self) -> tuple[float, float]:
        """In whole seconds. It ends by last midnight, so that an unfinished day is never kept as if whole."""
        dates = [to_seconds(date) for date in (self.history, self.start) if date]
        if not dates:
            raise UserError(
                "The dataset 'fdsn' needs a period. Set dataset.start=DATE, and dataset.end=DATE."
            )
        start_s, end_s = (
            min(dates),
            min(to_seconds(self.end) if self.end else math.inf, time.time() // DAY_S * DAY_S),
        )
        if start_s >= end_s:
            raise UserError(f"dataset.start={self.start} must be before dataset.end, and before today.")
        return float(math.floor(start_s)), float(math.ceil(end_s))

    def _queries(self) -> list[dict[str, float]]:
        """One query for each circle, or for each side of the date line."""
        # The specification says "larger than", which some services take to the letter.
        size = {"minmagnitude": round(self.min_magnitude - 0.001, 6)}
        if box := (box_of(self._regions()) if self.region else self.box):
            south, north, west, east = box
            width = east - west + 360 * (east < west)
            west = _wrapped(west)
            sides = [
                (west, min(west + width, 180.0)),
                *([(-180.0, west + width - 360)] if west + width > 180 else []),
            ]
            latitudes = {"minlatitude": south, "maxlatitude": north}
            return [{**size, **latitudes, "minlongitude": a, "maxlongitude": round(b, 8)} for a, b in sides]
        if not self.sites:
            raise UserError(
                "The dataset 'fdsn' needs a region. Set dataset.region=FILE, dataset.box=[SOUTH,NORTH,WEST,EAST] or "
                "dataset.sites={NAME:[LATITUDE,LONGITUDE]}."
            )
        radius = {"minradius": 0.0, "maxradius": min(round(self.radius_km / KM_PER_DEGREE, 5), 180.0)}
        return [
            {**size, "latitude": lat, "longitude": _wrapped(lon), **radius}
            for lat, lon in self.sites.values()
        ]

    def _download(
        self, queries: list[dict[str, float]], start_s: float, end_s: float, context: Context
    ) -> str:
        from quakebench.plugins.datasets._fdsn_client import Client

        def progress(share: float) -> None:
            context.listener.progress("Downloading events", int(100 * share), 100)

        client = Client(
            self._address, self._format, self.page_size, self.retries, self.retry_wait_s, self.timeout_s
        )
        try:
            text = client.download(queries, start_s, end_s, progress)
        finally:
            progress(1)
        if not text:
            raise UserError(
                f"{self._address} has no event of M >= {self.min_magnitude:g} in that region from "
                f"{to_iso(start_s)} to {to_iso(end_s)}. Lower dataset.min_magnitude, or widen the query."
            )
        return text


def _wrapped(longitude: float) -> float:
    return round((longitude + 180) % 360 - 180, 8)


def _cache_folders() -> list[Path]:
    """The data folder and, since that may be read-only, the user's cache folder."""
    import platformdirs

    return [data_folder(), platformdirs.user_cache_path("quakebench")]


def _store(text: str, places: list[Path]) -> Path:
    for path in places:
        try:
            with replacing(path) as partial:
                partial.write_bytes(text.encode())
        except OSError as error:
            cause = error.strerror
        else:
            return path
    raise UserError(
        f"Cannot write {places[0]}: {cause}. Set QUAKEBENCH_DATA to a folder that can be written to."
    )
