"""California's RELM testing region, with its faults and strain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from quakebench import (
    Catalog,
    Context,
    Covariate,
    Download,
    Region,
    data_folder,
    read_catalog,
    to_iso,
    to_seconds,
)
from quakebench.plugins.datasets._fdsn import FdsnDataset
from quakebench.plugins.datasets._mapped import MappedDataset, strain_from_velocities
from quakebench.plugins.datasets._sources import credited
from quakebench.plugins.preprocessors._maps import RELM

Map = TypeVar("Map", Region, Covariate)
_OFFLINE = "spatial_rates_synthetic"
_GITHUB = "https://raw.githubusercontent.com"
_UCERF3 = f"{_GITHUB}/opensha/opensha-ucerf3/6d4d6a475d9486fb65eae9bfdbb8a54604296510/src/scratch/UCERF3/data"
_UCERF3_DATE, _UCERF3_CREDIT = (
    "2013-08-07",
    "Working Group on California Earthquake Probabilities, UCERF3 (2013)",
)
_PERIOD, _TARGETS_FROM, _TARGET_MAGNITUDE = ("1971-01-01", "2021-01-01"), "2006-01-01", 4.95
_COLLECTION_BOX = (31.0, 43.5, -126.0, -112.5)

SAVED_QUERY = Download(
    "california/comcat_m25_relm_1971-2020.csv.gz",
    "4426c8628c626768f6a749632868fd8f5643321f39048dd68a9024f2138342a4",
    "",
    "U.S. Geological Survey, ANSS Comprehensive Catalog (public domain), by way of the EarthquakeNPP benchmark",
)
TARGETS = tuple(
    Download(
        f"california/targets_{years}.csv",
        sha256,
        f"{_GITHUB}/kirstybayliss/california-inlabru-forecasts/dc056c38525acf4744354ed822025482a1a63a9b/"
        f"Comcat_catalogues/{years}-comcat.csv",
        "U.S. Geological Survey ComCat (public domain), as selected by Bayliss et al. 2022",
    )
    for years, sha256 in (
        ("2006-2011", "c0525fac957f1c2230e9b0c9d2a11892842f27fd76839292aea23b2d0ce9e682"),
        ("2011-2016", "5c6a16b61eae374cdb0cd8dec555048b7b9f4e13a9527cf5a7fd638825b056d4"),
        ("2016-2021", "247bb612318375c03e6be1b29813644852de7308e309116522136526e91fc61b"),
    )
)
CELLS = Download(
    "california/relm_testing_cells.dat",
    "d4133608f70a52d2faed002483a492231b5f2dcd2ff805d7fe68b2d1fd3117a7",
    f"{_GITHUB}/SCECcode/pycsep/1c81958512f8dc08f810dd3d34d13aa0ccad17d1/csep/artifacts/Regions/RELMTestArea.dat",
    "CSEP, from pyCSEP (BSD-3)",
)
FAULTS = Download(
    "california/ucerf3_faults_neokinema.csv",
    "0f06357eb936c7c3ec2d4393cf393729ffea65cedc24ac0b9da7c075a3e18f08",
    f"{_UCERF3}/fm-dm-ascii-files/2013_08_07-deformation-models-mini-sects/2013_08_07-FM3_2-NEOK-mini-sects.csv",
    _UCERF3_CREDIT,
)
MOMENT = Download(
    "california/ucerf3_geodetic_moment.txt",
    "ae562b266b29918e1a8ba559d88e4d80c9944264e980f4e1a7c2a4c7812ac739",
    f"{_UCERF3}/DeformationModels/gridded_moment_fm_3_1_jan14_2013_combined.txt",
    _UCERF3_CREDIT,
)
VELOCITIES = Download(
    "california/gnss_velocities.txt",
    "90244d3dc58b5d6d801e5938e9a134b9f542538ef13681c619d1dc0fda995228",
    f"{_GITHUB}/jhdorsett/BforStrain/3726b4727fe189417853ce690b60c626d15d66fd/data/Zeng_vels_augmented_PA_JDF.txt",
    "Zeng (U.S. Geological Survey), augmented by the authors of BforStrain (MIT)",
)
_MAPS: dict[str, tuple[Download, dict[str, Any]]] = {
    "fault": (
        FAULTS,
        {"date": _UCERF3_DATE, "columns": ["section", "lon", "lat", "lon2", "lat2", "value", "rake"]},
    ),
    "strain_rate": (VELOCITIES, {"kind": "velocities"}),
    "moment_rate": (MOMENT, {"date": _UCERF3_DATE, "value": "log10(Mo_nk)", "missing": -1000}),
}


class California(MappedDataset, name="california"):
    """ComCat at M >= 2.5 from 1971 to 2020 in the RELM testing region, or another region from your own files.

    From 2006, the events of M >= 4.95 in the region are the 73 that Bayliss et al. (2022) test on. The maps are
    `fault` (UCERF3, with slip rates), `strain_rate` (from GNSS velocities) and `moment_rate` (UCERF3's geodetic
    grid). All three postdate 2006.
    """

    own_period = _PERIOD
    own_covariates = tuple(_MAPS)
    backdrops = ("fault",)

    def own_region(self) -> Region:
        from quakebench import read_region

        return replace(_with_credit(read_region(CELLS.fetch(_OFFLINE)), CELLS), name=RELM)

    def own_catalog(self, context: Context) -> Catalog:
        if (data_folder() / SAVED_QUERY.file).exists():
            comcat = credited(read_catalog(SAVED_QUERY.fetch(_OFFLINE)), [SAVED_QUERY])
        else:
            comcat = FdsnDataset(box=_COLLECTION_BOX, start=_PERIOD[0], end=_PERIOD[1]).own_catalog(context)
        targets = credited(read_catalog([each.fetch(_OFFLINE) for each in TARGETS]), TARGETS)
        return _with_targets(comcat, targets, self.own_region())

    def own_covariate(self, name: str, regions: Sequence[Region]) -> Covariate:
        from quakebench import read_covariate

        download, options = _MAPS[name]
        entry = {"path": download.fetch(_OFFLINE), "name": name, **options}
        return _with_credit(
            strain_from_velocities(entry, regions) if "kind" in entry else read_covariate(entry), download
        )


def _with_credit(read: Map, download: Download) -> Map:
    assert read.source is not None
    return replace(read, source=replace(read.source, credit=download.credit))


def _with_targets(comcat: Catalog, targets: Catalog, region: Region) -> Catalog:
    """The published targets take the place of ComCat's own, which revisions would otherwise change."""
    large = comcat.above(_TARGET_MAGNITUDE)
    replaced = large.time_s[
        (large.time_s >= to_seconds(_TARGETS_FROM)) & region.contains(large.latitude, large.longitude)
    ]
    kept = comcat.select(~np.isin(comcat.time_s, replaced))
    time_s, latitude, longitude, magnitude, depth_km = (
        np.r_[getattr(kept, name), getattr(targets, name)]
        for name in ("time_s", "latitude", "longitude", "magnitude", "depth_km")
    )
    span_s, (source, *others) = (to_seconds(_PERIOD[0]), to_seconds(_PERIOD[1])), comcat.sources
    if comcat.span_s[1] < span_s[1]:
        note = f"It ends on {to_iso(comcat.span_s[1])}. After that, only the targets of M >= 4.95 are known."
        source = replace(source, notes=(*source.notes, note))
    return Catalog.of(
        time_s, latitude, longitude, magnitude, depth_km, span_s, (source, *others, *targets.sources)
    )
