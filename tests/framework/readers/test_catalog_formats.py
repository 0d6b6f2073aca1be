"""One event, written as each provider writes it."""

import gzip
import json

import numpy as np
import pytest

from quakebench import UserError, read_catalog, to_iso, to_seconds
from quakebench.readers.inspection import inspect_files

TIME = "2015-06-17T08:09:10"


def collection(coordinates, **properties):
    feature = {
        "type": "Feature",
        "id": "a",
        "geometry": {"coordinates": coordinates},
        "properties": properties,
    }
    return json.dumps({"type": "FeatureCollection", "features": [feature]})


QUAKEML = f"""<?xml version="1.0"?>
<q:quakeml xmlns="http://quakeml.org/xmlns/bed/1.2" xmlns:q="http://quakeml.org/xmlns/quakeml/1.2">
<eventParameters publicID="smi:x/all"><event publicID="smi:x/e">
<preferredMagnitudeID>smi:x/m2</preferredMagnitudeID><type>earthquake</type>
<origin publicID="smi:x/o"><time><value>{TIME}Z</value></time><latitude><value>38.25</value></latitude>
<longitude><value>27.5</value></longitude><depth><value>12000</value></depth></origin>
<magnitude publicID="smi:x/m1"><mag><value>3.9</value></mag></magnitude>
<magnitude publicID="smi:x/m2"><mag><value>4.6</value></mag></magnitude>
</event></eventParameters></q:quakeml>"""
# A scalar moment of 1e23 dyne-cm is Mw 4.6.
NDK = """PDE  2015/06/17 08:09:10.0  38.25   27.50  12.0 4.1 4.2 SOMEWHERE
C201506170809A   B: 10   20  40 S: 30   40  50 M:  0    0   0 CMT: 1 TRIHD:  0.5
CENTROID:      2.0 0.1  38.50 0.01   27.75 0.01  15.0  0.5 FREE S-20150901000000
23  1.000 0.010 -1.000 0.010  0.000 0.010  0.000 0.010  0.000 0.010  0.000 0.010
V10   1.000 90   0   0.000  0  90  -1.000  0   0   1.000  90 45   90 270 45   90
"""
ISC = """<HTML><BODY><pre>
International Seismological Centre
Events found: 1

DATA_TYPE EVENT_CATALOGUE
--EVENT--|--------------------ORIGIN (PRIME HYPOCENTRE)-------------------|------MAGNITUDES-----...
  EVENTID,TYPE,AUTHOR   ,DATE      ,TIME       ,LAT     ,LON      ,DEPTH,DEPFIX,AUTHOR   ,TYPE  ,MAG
   600001,  ke,ISC      ,2015-06-17,08:09:10.00, 38.2500,  27.5000, 12.0,      ,ISC,mb, 4.6,IDC,MS, 3.9
   600002,  km,ISC      ,2015-06-18,08:00:00.00, 38.0000,  27.0000,  0.0,TRUE  ,ISC      ,mb    , 2.0
   600003,  ke,ISC      ,2015-06-19,08:00:00.00, 38.0000,  27.0000,     ,

STOP
Agencies, 2, 2015, and more
</pre></BODY></HTML>"""


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


FILES = {
    "comcat": ("geojson", collection([27.5, 38.25, 12], mag=4.6, time=int(to_seconds(TIME)) * 1000, tz=120)),
    "emsc json": ("geojson", collection([27.5, 38.25, -12], mag=4.6, time=TIME + "Z", depth=12, evtype="ke")),
    "emsc": ("table", lines(
        "Date;Time UTC;Latitude;Longitude;Depth;Depth Type;Magnitude Type;Magnitude;Region Name;Last Update;",
        "2015-06-17;08:09:10;38.25;27.50;12; ;ML;4.6;WESTERN TURKEY;2015-06-18 10:00;")),
    "geonet": ("table", lines(
        "publicid,eventtype,origintime,modificationtime,longitude, latitude, magnitude, depth,magnitudetype",
        f"2015p1,earthquake,{TIME}.000Z,2016-01-01T00:00:00.000Z,27.5,38.25,4.6,12,M")),
    "kandilli": ("table", lines(
        "No  \tDeprem Kodu\tOlus tarihi\tOlus zamani\tEnlem\tBoylam\tDer(km)\txM\tMD\tML\tMw\tTip\tYer",
        "0001\t20150617080910\t2015.06.17\t08:09:10.00\t38.25\t27.5\t012.0\t4.6\t0.0\t4.6\t4.4\tKe\tIZMIR")),
    "kandilli recent": ("table", lines(
        "Tarih;Saat;Enlem(N);Boylam(E);Derinlik(km);MD;ML;Mw;Yer;Çözüm Niteliği",
        "2015.06.17;11:09:10;38.25;27.5;12;-.-;4.6;-.-;IZMIR;İlksel")),
    "csep": ("table", lines(
        "lon,lat,M,time_string,depth,catalog_id,event_id",
        f"27.5,38.25,4.6,{TIME}.000000,12,-1,")),
    "isc-gem": ("table", lines(
        "# Catalogue",
        "#   date  ,  lat ,  lon , smajax, depth,  unc, q,  mw , unc, eventid",
        " 2015-06-17 08:09:10.00 , 38.25 , 27.5 , 3.1 , 12.0 , 4.0 , A , 4.60 , 0.2 , 77")),
    "isc": ("isc", ISC),
    "fdsn": ("fdsn_text", lines(
        "#EventID | Time | Latitude | Longitude | Depth/km | Author | Catalog | Contributor | ContributorID"
        " | MagType | Magnitude | MagAuthor | EventLocationName",
        f"1|{TIME}|38.25|27.5|12|a,b||||ML|4.6||Coast, West")),
    "scedc": ("scedc", lines(
        "Search results",
        "<PRE>",
        "#YYY/MM/DD HH:mm:SS.ss ET GT MAG  M    LAT    LON  DEPTH Q  EVID NPH NGRM",
        "2015/06/17 08:09:10.00 eq  l 4.60 w   38.25000 27.50000  12.0 A  1   6  4",
        "2015/06/18 08:09:10.00 qb  l 1.60 l   38.25000 27.50000   0.0 A  2   6  4",
        "# Number of events: 2",
        "</PRE>")),
    "zmap": ("zmap", "27.5\t38.25\t2015.458458\t6\t17\t4.6\t12\t8\t9\t10\tNaN\tNaN\tNaN\n"),
    "eqt": ("eqt", " 20150617160910 38.25  27.504.60 12000 某地\r\n".encode("gb18030")),
    "quakeml": ("quakeml", QUAKEML),
    "ndk": ("ndk", NDK),
}  # fmt: skip


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("provider", FILES)
def test_the_format_is_recognised_and_the_event_read(write, provider, packed):
    name, content = FILES[provider]
    if name in ("quakeml", "ndk"):
        pytest.importorskip("obspy")
    path = write(content)
    found = inspect_files([write(gzip.compress(path.read_bytes())) if packed else path], {})
    catalog = found.observations.catalog
    assert (found.facts["kind"], found.facts["format"]) == ("catalog", name)
    assert list(map(to_iso, catalog.time_s)) == [TIME]
    assert np.r_[catalog.latitude, catalog.longitude, catalog.depth_km, catalog.magnitude].tolist() == [
        38.25,
        27.5,
        12,
        4.6,
    ]


def test_eqt_fields_that_run_together_and_years_before_the_common_era(write):
    catalog = read_catalog(
        write("    10301000000 30.00 100.006.0  -1000 BC500\n 20200101120000-20.50-170.257.1 600000\n")
    )
    assert to_iso(catalog.time_s[0] + 8 * 3600) == "-499-03-01"
    np.testing.assert_equal([catalog.longitude, catalog.depth_km], [[100, -170.25], [np.nan, 600]])


def test_a_zmap_year_rounded_up_to_the_next(write):
    catalog = read_catalog(write("7,46,1990.50,7,2,3,,1,2,0,\n7,46,1991.00,12,31,3,5,23,2,0,\n"))
    assert to_iso(catalog.time_s[1]) == "1990-12-31T23:02:00"


@pytest.mark.parametrize(
    "content",
    [QUAKEML[:-40], NDK + NDK[:170], FILES["comcat"][1][:-9], '{"error": 1}', FILES["eqt"][1] + b"junk"],
)
def test_a_damaged_file_is_never_read_in_part(write, content):
    with pytest.raises(UserError, match=r"data.csv|extra"):
        read_catalog(write(content))
