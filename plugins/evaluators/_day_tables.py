"""A rule's anomalous days, set against what is known about each day."""

import numpy as np

from quakebench import Floats, Mask, Metrics, Table, Undefined, to_iso
from quakebench.plugins.evaluators._days import Calendar, Flags


def rule_record(calendar: Calendar, flags: Flags, quiet: Mask) -> Metrics:
    """What a rule finds of what is known."""
    record: Metrics = {
        "false_alarm_rate": _share(flags.flagged, quiet & flags.scored, "no quiet day was scored")
    }
    if calendar.earthquake_day is not None:
        record["coseismic_stations"] = int(flags.flagged[calendar.earthquake_day].sum())
    planted: Floats = calendar.planted
    if np.isfinite(planted).any():
        for name, among in {"planted": planted >= 0, "steps": planted == 0, "bursts": planted == 1}.items():
            record[f"{name}_found"] = _share(flags.flagged, among, "none was planted")
    return record


def day_tables(calendar: Calendar, flags: Flags, quiet: Mask) -> list[Table]:
    """The stations, the anomalous days, and those that stations share."""
    dates_s, at_once = calendar.timeline.dates_s, flags.flagged.sum(axis=1)
    kinds = np.select(
        [calendar.shaken(calendar.timeline), np.isfinite(calendar.planted), quiet],
        ["coseismic", "planted", "quiet"],
        "near the earthquake",
    )
    by_station = [
        {
            "station": name,
            "days scored": int(flags.scored[:, at].sum()),
            "anomalous days": int(flags.flagged[:, at].sum()),
            "false_alarm_rate": _share(
                flags.flagged[:, at], (quiet & flags.scored)[:, at], "no quiet day was scored"
            ),
        }
        for at, name in enumerate(calendar.stations)
    ]
    days = [
        {
            "date": to_iso(dates_s[day]),
            "station": calendar.stations[at],
            "kind of day": kinds[day, at],
            "score": flags.level[day, at],
            "anomaly rate": flags.rate[day, at],
            "stations flagged": at_once[day],
        }
        for day, at in zip(*np.nonzero(flags.flagged), strict=True)
    ]
    shared = [
        {"date": to_iso(dates_s[day]), "stations": ", ".join(np.array(calendar.stations)[flags.flagged[day]])}
        for day in np.flatnonzero(at_once > 1)
    ]
    return [
        Table("by_station", "Each station's test days.", by_station),
        Table("anomalous_days", "Every anomalous day (UTC). A score above 1 is anomalous.", days),
        Table("shared_days", "Days that are anomalous at several stations.", shared),
    ]


def _share(flagged: Mask, among: Mask, reason: str) -> float | Undefined:
    return float(flagged[among].mean()) if among.any() else Undefined(reason)
