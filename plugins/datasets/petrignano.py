"""Two wells in central Italy."""

from collections.abc import Sequence
from typing import ClassVar

from quakebench import Catalog, Context, Download, Region, Series, read_catalog, read_signals
from quakebench.plugins.datasets._sites import SiteDataset
from quakebench.plugins.datasets._sources import credited

WELLS = Download(
    "wells/petrignano.csv",
    "8941189dfb63b0fb58ed2d530e9153fe54a8b1bb707c968b55fdca205e672314",
    "https://raw.githubusercontent.com/shikha-2011/Time-Series/"
    "61914cbb1494fc3b8fddf47c6797cf51025fe90f/Aquifer_Petrignano.csv",
    "Acea Group (no licence stated)",
)
ITALY = Download(
    "wells/italy_catalog_1985-2022.csv",
    "6619506af189a77a34b62705eb738e25521b028e7b02de5bffb65be015f72c93",
    "https://raw.githubusercontent.com/sallyfons/MLEE/"
    "866d90b494505251a008a906721b717446b5d211/italy_heartquakes_1985_2022.csv",
    "a public copy of what appears to be INGV's catalogue (no licence stated)",
)


class Petrignano(SiteDataset, name="petrignano"):
    """Daily levels of two pumped wells at Petrignano, Umbria, with tides, 2009-2020.

    The 200 km circle holds the 2009 L'Aquila and 2016 central Italy sequences. The file's rain, temperature,
    pumping and river columns are left out.
    """

    own_sites: ClassVar[dict[str, tuple[float, float]]] = {"Petrignano": (43.1, 12.5)}
    own_tides = True

    def own_catalog(self, context: Context) -> Catalog:
        return credited(read_catalog(ITALY.fetch("next_day_synthetic"), timezone="Europe/Rome"), [ITALY])

    def own_signals(self, catalog: Catalog | None, regions: Sequence[Region], context: Context) -> Series:
        levels = ["Depth_to_Groundwater_P24", "Depth_to_Groundwater_P25"]
        file = WELLS.fetch("next_day_synthetic")
        return credited(
            read_signals(file, channels=levels, date_order="dmy", timezone="Europe/Rome"), [WELLS]
        )
