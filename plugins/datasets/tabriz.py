"""The weather paper's own region."""

from collections.abc import Sequence

import numpy as np

from quakebench import Catalog, Channel, Context, Download, Region, Series, Source, read_catalog, to_datetime
from quakebench.plugins.datasets._sites import SiteDataset
from quakebench.plugins.datasets._sources import credited

STATIONS = Download(
    "weather/iran_monthly.RDS",
    "e0b65679713461bdb892b2d827f6581ba9b17c7a90690c049d28ecec77e803eb",
    "https://raw.githubusercontent.com/shirazipooya/SummarisingTempQuantileRegression/"
    "2bd5655f0c89e86e5b57c7de6a05367c69edd3fc/data/dataMonthly.RDS",
    "Iran's synoptic network, as published by Pooya Shirazi (data owner's terms not stated)",
)
IRAN = Download(
    "catalogs/usgs_comcat_iran_1925_2025.csv",
    "cdd8489d651ac186ed949ce985b7dfb3d93cc4d7589a0fbf594ec7af8e4239e4",
    "https://raw.githubusercontent.com/asghariali1/Iran-Earthquake-Data/"
    "d73fef3fd981f2d58cf46fb5c90ada8ee4cab898/data.csv",
    "U.S. Geological Survey, ANSS Comprehensive Catalog (public domain)",
)

_TABRIZ = 40706
_COLUMNS = ("t", "tmax", "tmin", "ff", "rrr")


class Tabriz(SiteDataset, name="tabriz"):
    """Monthly weather at Tabriz, and ComCat's earthquakes at 37-39 N, 45-48 E, 2006-2014.

    The region, the years and most of the weather are the paper's. Its catalogue, with 1,385 events, is not
    available, and ComCat has 73. The highest and lowest temperatures here are monthly means of the daily ones.
    """

    own_box = (37.0, 39.0, 45.0, 48.0)
    own_period = ("2006-01-01", "2015-01-01")

    def own_catalog(self, context: Context) -> Catalog:
        return credited(read_catalog(IRAN.fetch("monthly_weather_synthetic")), [IRAN])

    def own_signals(self, catalog: Catalog | None, regions: Sequence[Region], context: Context) -> Series:
        import rdata

        file = STATIONS.fetch("monthly_weather_synthetic")
        # The dates stay as R stores them, in seconds since 1970.
        classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "POSIXct": lambda values, attributes: values}
        classes |= dict.fromkeys(("tbl_df", "tbl"), classes["data.frame"])
        table = rdata.read_rds(file, constructor_dict=classes)
        table = table[table["Site"].astype(float) == _TABRIZ].sort_values("Date")
        months = to_datetime(table["Date"].to_numpy(float)).astype("datetime64[M]")
        start_s, end_s = (each.astype("datetime64[s]").astype(float) for each in (months, months + 1))
        channels = (
            Channel(name, start_s, table[name].to_numpy(float, na_value=np.nan), end_s - start_s)
            for name in _COLUMNS
        )
        return Series(tuple(channels), sources=(Source(str(file), STATIONS.sha256, STATIONS.credit),))
