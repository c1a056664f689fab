"""The stages chained in memory, for the Python API, training and tuning. The workflow runs the
same functions with the same tiles and blocks, and gives the same result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from celltrail.frames import Candidates, Field, Found, Frame, Geometry
from celltrail.network.predict import Predictor
from celltrail.params import Stages
from celltrail.prepare import Prepared
from celltrail.stages import tile
from celltrail.stages.cluster import cluster
from celltrail.stages.embed import embed
from celltrail.stages.merge import merge
from celltrail.stages.propagate import propagate
from celltrail.streams import map_ahead


def fields(
    frames: Sequence[Frame], geometry: Geometry, network: Predictor, params: Stages
) -> Iterator[list[Iterable[Field]]]:
    """For each time block, each region's fields."""
    usable, regions = np.array([frame.usable for frame in frames]), tile.tile(geometry, params.tile)

    def cut(region: tile.Region, indices: list[int]) -> Iterator[Frame]:
        return (replace(frames[t], image=frames[t].image[region.window]) for t in indices)

    for block in tile.blocks(len(frames), geometry.shape, params.tile):
        indices, first = tile.replayed(block, usable, params.embed.warm_up)
        yield [
            embed(cut(region, indices), region.tiles, network, params.embed, first)
            for region in regions
        ]


def run(
    prepared: Prepared,
    network: Predictor,
    params: Stages,
    given: Callable[[int], np.ndarray] | None = None,
    threads: int = 1,
) -> Candidates:
    """From preprocessed frames to what `lineage` takes."""
    frames, geometry = list(prepared.frames), prepared.geometry
    jolts = np.array([frame.jolt for frame in frames])
    return candidates(
        fields(frames, geometry, network, params),
        geometry,
        jolts,
        params,
        given,
        threads if network.device.type == "cpu" else 1,
    )


def candidates(
    blocks: Iterable[Sequence[Iterable[Field]]],
    geometry: Geometry,
    jolts: np.ndarray,
    params: Stages,
    given: Callable[[int], np.ndarray] | None = None,
    threads: int = 1,
) -> Candidates:
    def merged(regions: Sequence[Iterable[Field]]) -> list[Found]:
        found = [cluster(region, geometry, jolts, params.cluster) for region in regions]
        return list(merge(found, geometry, params.merge, given))

    return propagate(
        chain.from_iterable(map_ahead(merged, blocks, threads)), geometry, jolts, params.propagate
    )
