"""The dataset against a loopback service that follows the FDSN specification, or fails to."""

import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import platformdirs
import pytest

from quakebench import Context, UserError, distance_km, to_datetime, to_seconds
from quakebench.plugins.datasets import _fdsn_client
from quakebench.plugins.datasets.fdsn import Fdsn
from quakebench.testing import check_plugin

RNG = np.random.default_rng(0)
START_S, END_S = to_seconds("2020-01-01"), to_seconds("2021-01-01")
TIME_S = np.sort(
    np.r_[RNG.uniform(START_S - 1e6, END_S + 1e6, 294), [START_S, END_S], [START_S + 1e7] * 4]
).round(2)
LATITUDE = RNG.uniform(-5, 5, 300).round(3)
LONGITUDE = ((RNG.uniform(170, 190, 300) + 180) % 360 - 180).round(3)
MAGNITUDE = RNG.integers(20, 50, 300) / 10
BLAST = np.arange(300) % 25 == 0
WANTED = (TIME_S >= START_S) & (TIME_S < END_S) & (MAGNITUDE >= 2.5) & ~BLAST
HEADERS = {
    "text": "#EventID|Time|Latitude|Longitude|Depth/km|MagType|Magnitude|EventLocationName|EventType",
    "csv": "id,time,latitude,longitude,depth,magType,mag,place,type",
}


@dataclass
class Service:
    url: str = ""
    queries: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    """What goes wrong with each of the next replies: a status, or a way of cutting it off."""
    most: int = 10**6
    past_most: str = "413"
    newest_first: bool = False

    def matching(self, query):
        given = {
            name: float(value) for name, value in query.items() if name[:3] in ("min", "max", "lat", "lon")
        }
        found = (to_seconds(query["starttime"]) <= TIME_S) & (to_seconds(query["endtime"]) >= TIME_S)
        found &= given["minmagnitude"] < MAGNITUDE
        if "maxradius" in given:
            return found & (
                distance_km(given["latitude"], given["longitude"], LATITUDE, LONGITUDE)
                <= given["maxradius"] * 111.19
            )
        for name, values in (("latitude", LATITUDE), ("longitude", LONGITUDE)):
            found &= (given[f"min{name}"] <= values) & (values <= given[f"max{name}"])
        return found

    def answer(self, query):
        rows = np.flatnonzero(self.matching(query))[:: -1 if self.newest_first else 1][: int(query["limit"])]
        if len(rows) > self.most and self.past_most != "truncates":
            return int(self.past_most), "matching events exceeds search limit"
        delimiter, place = ("|", '"Sea') if query["format"] == "text" else (",", '"Sea, Côte"')
        lines = [HEADERS[query["format"]]]
        for i in rows[: self.most]:
            cells = [
                f"e{i}",
                to_datetime(TIME_S[i]),
                LATITUDE[i],
                LONGITUDE[i],
                10,
                "mb",
                MAGNITUDE[i],
                place,
            ]
            lines.append(delimiter.join(map(str, [*cells, "explosion" if BLAST[i] else "earthquake"])))
        return (200, "\n".join(lines) + "\n") if len(rows) else (204, "")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service, address = self.server.service, urlsplit(self.path)
        service.queries.append(query := dict(parse_qsl(address.query)))
        status, text = (
            service.answer(query) if address.path == "/fdsnws/event/1/query" else (404, "no such page")
        )
        fault = service.faults.pop(0) if service.faults else None
        if fault == "hangs up":
            return
        if isinstance(fault, int) or fault == "web page":
            status, text = (200, "<html>Sign in</html>\n") if fault == "web page" else (fault, "out of order")
        body = text.encode()
        self.send_response(status)
        self.send_header("Retry-After", "7")
        if fault not in ("mid-line", "at a line's end", "before the body"):
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        line_end = body.find(b"\n", len(body) // 2) + 1
        cuts = {
            "short": line_end,
            "at a line's end": line_end,
            "mid-line": line_end + 50,
            "before the body": 0,
        }
        self.wfile.write(body[: cuts.get(fault)])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setenv("QUAKEBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.service = Service(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.service
        server.shutdown()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(_fdsn_client.time, "sleep", (waits := []).append)
    return waits


def dataset(service, **changes):
    period = {"start": "2020-01-01", "end": "2021-01-01"}
    return Fdsn(**{"url": service.url, "box": (-5, 5, 170, -170), **period, **changes})


def assert_whole(catalog, wanted=WANTED):
    assert sorted(zip(catalog.time_s.round(2), catalog.longitude, strict=True)) == sorted(
        zip(TIME_S[wanted], LONGITUDE[wanted], strict=True)
    )


@pytest.mark.parametrize("form", ["text", "csv"])
@pytest.mark.parametrize("page_size", [6, 10_000])
def test_pages_across_the_date_line_give_each_earthquake_once(service, form, page_size):
    observations = dataset(service, format=form, page_size=page_size).load(Context())
    assert_whole(observations.events("box"))
    assert observations.period_s == observations.catalog.span_s == (START_S, END_S)
    assert service.url in observations.sources[0].credit


def test_a_polygon(service, tmp_path):
    (tmp_path / "r.txt").write_text("175 -2\n-175 -2\n-175 3\n175 3\n")
    observations = dataset(service, box=None, region=tmp_path / "r.txt").load(Context())
    assert_whole(observations.events("r"), WANTED & (abs(LONGITUDE) > 175) & (abs(LATITUDE - 0.5) < 2.5))


def test_overlapping_circles(service):
    sites = {"a": (0, 179), "b": (1, 181)}
    observations = dataset(service, box=None, sites=sites, radius_km=400).load(Context())
    for name, center in sites.items():
        assert_whole(observations.events(name), WANTED & (distance_km(*center, LATITUDE, LONGITUDE) <= 400))


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("past_most", ["413", "400", "truncates"])
def test_a_service_with_a_limit_of_its_own(service, past_most, newest_first):
    service.most, service.past_most, service.newest_first = 20, past_most, newest_first
    assert_whole(dataset(service).load(Context()).catalog)


@pytest.mark.parametrize(
    "fault",
    [500, 503, 429, "hangs up", "web page", "short", "mid-line", "at a line's end", "before the body"],
)
def test_a_failed_or_cut_off_reply_loses_nothing(service, fault):
    service.faults = [fault, fault]
    assert_whole(dataset(service).load(Context()).catalog)


def test_a_service_that_keeps_failing_is_waited_for_and_nothing_is_kept(service, waits, tmp_path):
    service.faults = [None, 503, "short", "hangs up", 503]
    with pytest.raises(UserError, match=r"failed 4 times, the last with: HTTP 503 'out of order'"):
        dataset(service, retries=3, page_size=50).load(Context())
    assert waits == [7, 4, 8] and not list(tmp_path.rglob("*.text"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"min_magnitude": 9}, "no event of M >= 9"),
        ({"page_size": 1}, "cannot be paged"),
        ({"box": None}, "needs a region"),
        ({"start": None}, "needs a period"),
        ({"end": "2019-01-01"}, "must be before"),
        ({"url": "file:///events"}, "is not an address"),
    ],
)
def test_queries_with_no_answer(service, changes, message):
    with pytest.raises(UserError, match=message):
        dataset(service, **changes).load(Context())


def test_a_wrong_address_is_not_retried_or_taken_for_no_events(service):
    with pytest.raises(UserError, match="refused the query: HTTP 404"):
        dataset(service, url=f"{service.url}/elsewhere").load(Context())
    assert len(service.queries) == 1


@pytest.mark.parametrize("folder", ["data", "cache"])
def test_an_answer_is_kept_even_if_the_data_folder_cannot_be_written_to(service, tmp_path, folder):
    if folder == "cache":
        (tmp_path / "data").touch()
    first = dataset(service).load(Context())
    service.queries.clear()
    assert dataset(service).load(Context()).digest == first.digest and not service.queries
    assert first.sources[0].path.startswith(str((tmp_path / folder).resolve()))
    assert (
        len(dataset(service, min_magnitude=4).load(Context()).catalog) < len(first.catalog)
        and service.queries
    )


def test_for_prediction_it_reaches_the_present(service):
    trained = dataset(service)
    later = trained.for_prediction(trained.load(Context())).load(Context()).catalog
    assert_whole(later, (TIME_S >= START_S) & (MAGNITUDE >= 2.5) & ~BLAST)


def test_the_contract_of_a_dataset(service):
    check_plugin(dataset(service))
