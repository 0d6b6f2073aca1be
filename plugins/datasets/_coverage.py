"""Whether a user's catalogue covers the regions that they chose."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quakebench import Catalog, Region, UserError
from quakebench.plugins.preprocessors._maps import box_of

log = logging.getLogger(__name__)

_MIN_EVENTS = 200
"""Fewer do not show where a catalogue was cut off."""
_MAX_OUTSIDE = 0.25


def checked_against(regions: Sequence[Region], catalog: Catalog) -> Catalog:
    """The catalogue, with a note for each region that lies largely beyond its outermost events."""
    events = catalog.select(np.isfinite(catalog.latitude + catalog.longitude))
    if not any(region.contains(events.latitude, events.longitude).any() for region in regions):
        _refuse_swapped(regions, events)
        return catalog
    notes = [
        f"Suspicious: {share:.0%} of the region {region.name!r} lies beyond the catalogue's outermost events "
        f"({_extent(events)}). If the catalogue stops there, that part is wrongly taken as quiet."
        for region in regions
        if len(events) >= _MIN_EVENTS and (share := _share_outside(region, events)) > _MAX_OUTSIDE
    ]
    for note in notes:
        log.warning("%s", note)
    first, *others = catalog.sources
    return replace(catalog, sources=(replace(first, notes=(*first.notes, *notes)), *others))


def _refuse_swapped(regions: Sequence[Region], events: Catalog) -> None:
    if any(region.contains(events.longitude, events.latitude).any() for region in regions):
        raise UserError(
            f"No earthquake is in the region, but some would be with latitude and longitude swapped. The catalogue "
            f"covers {_extent(events)}. A centre or a site is LATITUDE,LONGITUDE, a box is SOUTH,NORTH,WEST,EAST, "
            "and a polygon's corner is LONGITUDE LATITUDE."
        )


def _share_outside(region: Region, events: Catalog) -> float:
    if region.polygon is None and region.center is None:
        return 0.0
    south, north, west, east = box_of([region])
    steps = (np.arange(50) + 0.5) / 50
    latitude, longitude = np.reshape(
        np.meshgrid(south + steps * (north - south), west + steps * (east - west)), (2, -1)
    )
    near = (events.longitude - (west + east) / 2 + 180) % 360 - 180 + (west + east) / 2
    covered = (events.latitude.min() <= latitude) & (latitude <= events.latitude.max())
    covered &= (near.min() <= longitude) & (longitude <= near.max())
    area = np.cos(np.radians(latitude)) * region.contains(latitude, longitude)
    return float(area[~covered].sum() / area.sum()) if area.any() else 0.0


def _extent(events: Catalog) -> str:
    return (
        f"latitudes {events.latitude.min():.4g} to {events.latitude.max():.4g} and "
        f"longitudes {events.longitude.min():.4g} to {events.longitude.max():.4g}"
    )
