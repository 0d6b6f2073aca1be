"""GNSS positions across the 2019 Ridgecrest earthquakes."""

from typing import ClassVar

from quakebench import Catalog, Download, Series, read_catalog, read_signals
from quakebench.plugins.datasets._comcat import COMCAT
from quakebench.plugins.datasets._sources import credited
from quakebench.plugins.datasets._stations import StationDataset

_FOLDER = (
    "https://raw.githubusercontent.com/concord-consortium/geocode/e54ccff1a93cfbe47ea8bb9f99cffaf181d9b0d2/"
    "src/assets/data/seismic"
)
# Latitude and longitude, from the provider's velocity file, and the hash of the position file.
_STATIONS = {
    "P092": (36.8042, -117.4068, "86901a5ac72b20ce0914ac69364efd2d5ccb876ed7844b7864ac120dc19a00ec"),
    "P093": (36.606, -117.9941, "8a6d54f7d5b5d409b01d5535403ea596e2ccb60fbfac24c44255c43f479a3dc4"),
    "P094": (37.2008, -117.7042, "5248cc2f58ca79863ccb21f71a93eaecd88df114cd56242e2408e4f4a2c97419"),
    "P097": (39.8388, -118.8739, "97ce1e98770d64e84dcda2c24c392e37337bafac20ce3f0a4eefb24406d99b21"),
    "P557": (34.9444, -118.6556, "b200b0da53233db4de31bf459fc3b63ae44dc9944611176e163efe7eb63cadbf"),
    "P558": (35.1386, -118.6117, "2dce4a87d45489a75a067223a57848da8bfa20610990c042235ccb5c0896e8b0"),
    "P567": (35.4209, -118.7536, "ffeae1168a41cdf906a28809064a0a917ec53111eca07d2bd393738870145538"),
    "P570": (35.6673, -118.26, "9044157a1ce9a0640ae6db8c1cb26e1455a0c1e071202398ab39b55ff9aace35"),
    "P571": (36.2314, -118.7667, "c968d8b54b66a784db6121cc187d6ccc1b441d70be597d445b6c3eabfcd813ed"),
    "P573": (36.0931, -118.2605, "a334ab71a6331f97cfdd0826610ea4277a1d3b03a3a6b2675bcfc40c934928f6"),
}
POSITIONS = {
    name: Download(
        f"gnss/position.{name}.cwu.nam14.csv",
        sha256,
        f"{_FOLDER}/position.{name}.cwu.nam14.csv",
        "UNAVCO and Central Washington University",
    )
    for name, (_, _, sha256) in _STATIONS.items()
}


class Ridgecrest(StationDataset, name="ridgecrest"):
    """Daily north and east positions of ten GNSS stations, 2009 to February 2024.

    They span the Ridgecrest earthquakes of 4 and 6 July 2019. The catalogue is ComCat for southern California.
    """

    own_sites: ClassVar[dict[str, tuple[float, float]]] = {name: each[:2] for name, each in _STATIONS.items()}
    own_period = ("2009-01-01", "2024-03-01")

    def own_signals(self) -> Series:
        files = [
            {"path": each.fetch("strain_anomalies_synthetic"), "station": name}
            for name, each in POSITIONS.items()
        ]
        return credited(read_signals(files, channels=["North", "East"]), list(POSITIONS.values()))

    def own_catalog(self) -> Catalog:
        return credited(
            read_catalog([each.fetch("strain_anomalies_synthetic") for each in COMCAT[1:]]), COMCAT
        )
