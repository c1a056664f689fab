"""TrackMate's XML. There a "track" is a whole family, and a "spot" is a cell."""

from collections.abc import Callable
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from celltrail.core.geometry import ball_area
from celltrail.core.lineage import Lineage
from celltrail.core.outlines import polygons
from celltrail.exports import imagej
from celltrail.io.readers.movie import Movie

FEATURES = {
    "Spot": {
        "QUALITY": "QUALITY",
        "POSITION_X": "POSITION",
        "POSITION_Y": "POSITION",
        "POSITION_Z": "POSITION",
        "POSITION_T": "TIME",
        "FRAME": "NONE",
        "RADIUS": "LENGTH",
        "VISIBILITY": "NONE",
        "AREA": "AREA",
        "CELLTRAIL_TRACK": "NONE",
    },
    "Edge": {"SPOT_SOURCE_ID": "NONE", "SPOT_TARGET_ID": "NONE", "LINK_CONFIDENCE": "QUALITY"},
    "Track": {"TRACK_INDEX": "NONE", "TRACK_ID": "NONE"},
}
"""Each feature's dimension. Those without one are whole numbers."""


def _declarations() -> str:
    lines = []
    for kind, features in FEATURES.items():
        lines.append(f"<{kind}Features>")
        for key, dimension in features.items():
            name, whole = key.replace("_", " ").capitalize(), str(dimension == "NONE").lower()
            lines.append(
                f'<Feature feature="{key}" name="{name}" shortname="{name}" dimension="{dimension}" isint="{whole}"/>'
            )
        lines.append(f"</{kind}Features>")
    return "\n".join(lines)


def copy_movie(path: Path, movie: Movie) -> None:
    if not imagej.opens_rightly(movie):
        imagej.write(path, movie)


def write(
    path: Path, lineage: Lineage, movie: Movie, copy: Callable[[Path, Movie], None] = copy_movie
) -> None:
    """With an image of the same name beside it, unless the movie's own file will do."""
    if imagej.opens_rightly(movie):
        image = Path(movie.where).resolve()
        folder, length = f"{image.parent}/", movie.length
    else:
        copy(image := path.with_suffix(".tif"), movie)
        folder, length = "", movie.window.first + movie.count  # no folder means that of the XML
    numbers = lineage.numbers()
    times = np.arange(movie.length) if movie.times is None else movie.times
    cells, size, interval = lineage.cells, movie.pixel_size or 1.0, movie.frame_interval or 1.0
    space, time = (
        "micron" if movie.pixel_size else "pixel",
        "sec" if movie.frame_interval else "frame",
    )
    *depth, height, width = lineage.shape
    slices, z_step = depth[0] if depth else 1, lineage.spacing[0] * size
    radii = (cells["area"] / ball_area(2, lineage.spacing)) ** (1 / len(lineage.shape)) * size
    with path.open("w", encoding="utf-8") as file:
        file.write(
            f'<?xml version="1.0" encoding="UTF-8"?>\n<TrackMate version="7.11.1">\n<Log>Written by celltrail.</Log>\n'
            f'<Model spatialunits="{space}" timeunits="{time}">\n<FeatureDeclarations>\n{_declarations()}\n'
            f'</FeatureDeclarations>\n<AllSpots nspots="{len(cells)}">\n'
        )
        for t in np.unique(cells["frame"]).tolist():
            rows, moment = cells.rows(t), f"{times[t]:.10g}"
            file.write(f'<SpotsInFrame frame="{t}">\n')
            columns = (
                column[rows].tolist()
                for column in (cells["centre"], radii, numbers, cells["quality"])
            )
            # TrackMate has outlines of one piece, and in 2D only; it draws balls in 3D.
            outlines = (
                [None] * len(rows)
                if depth
                else (max(pieces, key=len) for pieces in polygons(cells.masks.take(rows), 0.7))
            )
            for row, (*z, y, x), radius, track, quality, outline in zip(
                rows.tolist(), *columns, outlines, strict=True
            ):
                file.write(
                    f'<Spot ID="{row}" name="track {track}" QUALITY="{quality:.3f}" POSITION_X="{x * size:.7g}" '
                    f'POSITION_Y="{y * size:.7g}" POSITION_Z="{sum(z) * z_step:.7g}" POSITION_T="{moment}" FRAME="{t}" '
                    f'RADIUS="{radius:.5g}" VISIBILITY="1" AREA="{np.pi * radius**2:.7g}" CELLTRAIL_TRACK="{track}"'
                )
                if outline is None:
                    file.write("/>\n")
                    continue
                corners = ((outline - (x, y)) * size).ravel().tolist()
                file.write(
                    f' ROI_N_POINTS="{len(outline)}">{("%.4g " * len(corners) % tuple(corners))[:-1]}</Spot>\n'
                )
            file.write("</SpotsInFrame>\n")
        file.write("</AllSpots>\n<AllTracks>\n")
        targets = np.flatnonzero(cells["source"] >= 0)
        family = lineage.root_numbers()[targets]
        order = np.argsort(family, kind="stable")
        roots, firsts = np.unique(family[order], return_index=True)
        for index, (root, rows) in enumerate(
            zip(roots.tolist(), np.split(targets[order], firsts)[1:], strict=True)
        ):
            file.write(f'<Track name="family {root}" TRACK_ID="{root}" TRACK_INDEX="{index}">\n')
            edges = zip(
                cells["source"][rows].tolist(),
                rows.tolist(),
                cells["confidence"][rows].tolist(),
                strict=True,
            )
            file.writelines(
                f'<Edge SPOT_SOURCE_ID="{a}" SPOT_TARGET_ID="{b}" LINK_CONFIDENCE="{sure:.3f}"/>\n'
                for a, b, sure in edges
            )
            file.write("</Track>\n")
        file.write("</AllTracks>\n<FilteredTracks>\n")
        file.writelines(f'<TrackID TRACK_ID="{root}"/>\n' for root in roots.tolist())
        file.write(
            f"</FilteredTracks>\n</Model>\n<Settings>\n<ImageData filename={quoteattr(image.name)} folder={quoteattr(folder)} "
            f'width="{width}" height="{height}" nslices="{slices}" nframes="{length}" pixelwidth="{size}" pixelheight="{size}" '
            f'voxeldepth="{z_step}" timeinterval="{interval}"/>\n<BasicSettings xstart="0" xend="{width - 1}" ystart="0" '
            f'yend="{height - 1}" zstart="0" zend="{slices - 1}" tstart="0" tend="{length - 1}"/>\n'
            '<InitialSpotFilter feature="QUALITY" value="0.0" isabove="true"/>\n<SpotFilterCollection/>\n<TrackFilterCollection/>\n'
            '</Settings>\n<GUIState state="ConfigureViews"/>\n</TrackMate>\n'
        )
