"""Guza borehole strain across the 2008 Wenchuan earthquake."""

from typing import ClassVar

from quakebench import Catalog, Download, Series, read_catalog, read_signals
from quakebench.plugins.datasets._sources import credited
from quakebench.plugins.datasets._stations import StationDataset

_FOLDER = (
    "https://raw.githubusercontent.com/Justin-147/Borehole_guest/859a389d4ed226f46abc65446385790a4840b68a/"
    "%E8%AF%95%E7%AE%97%E6%95%B0%E6%8D%AE"
)
_HASHES = {
    "h1": "06a0075f4ad9dc6d501783ba0387a8b45753f4c07ff8ef7dd8ef1869e9b08192",
    "h2": "269a9bb85df669c7d50ed3d11b919e4fbe484c0214f9dafc8c796551c899b51b",
    "h3": "732f7b52d372f33752c939d4b4a52e78212ea802deb6ab6831be0742b4cb2a44",
    "h4": "2dc9f2ab07cc80282c8569780fcdad51419c910a947972ccf25197e9b9375c82",
}
GAUGES = {
    name: Download(
        f"strain/guza_{name}.DAT", sha256, f"{_FOLDER}/{name}.DAT", "Guza station, published by Liu Qi"
    )
    for name, sha256 in _HASHES.items()
}
EARTHQUAKES = Download(
    "strain/china_ms5.EQT",
    "988560040587b5312de52cf8343c2a5fcb5756da303967be892e3d9e3feeba9c",
    "https://raw.githubusercontent.com/Justin-147/EQSuite-EVA/0f1cd40a9e3d3e6be7b03b7c87cbbd617ec156ca/"
    "%E5%85%A8%E5%9B%BD%E5%9C%B0%E9%9C%87%E7%9B%AE%E5%BD%95Ms5_wp.EQT",
    "Catalogue of Chinese earthquakes of Ms >= 5, published by Liu Qi",
)


class Guza(StationDataset, name="guza"):
    """The four gauges of the Guza strainmeter, hourly, 2007 to September 2010: a single-station adaptation.

    Guza is one of the four stations of Li et al. (2025), whose minute data are not public. The Wenchuan earthquake of
    12 May 2008 was 153 km away. The first two months of the record, in which the gauges settle, are history only.
    """

    own_sites: ClassVar[dict[str, tuple[float, float]]] = {"Guza": (30.117, 102.173)}
    own_period = ("2007-01-01", "2010-10-01")

    def own_signals(self) -> Series:
        files = [
            {"path": each.fetch("strain_anomalies_synthetic"), "channels": {f"guza_{name}": name}}
            for name, each in GAUGES.items()
        ]
        # The earthquake, at 14:28 local time, first shows in the reading stamped 15:00.
        return credited(
            read_signals(files, station="Guza", timezone="+08:00", stamp="end"), list(GAUGES.values())
        )

    def own_catalog(self) -> Catalog:
        return credited(read_catalog(EARTHQUAKES.fetch("strain_anomalies_synthetic")), [EARTHQUAKES])
