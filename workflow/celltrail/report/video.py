"""The movie with outlines and trails, a scale bar and the time, as H.264."""

from pathlib import Path
from typing import Any

import av
import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from celltrail.core.intensity import from_above, sample
from celltrail.core.lineage import Lineage
from celltrail.io.readers.movie import Movie
from celltrail.report.trails import Trails
from celltrail.stages.preprocess import spread

SIDES = (640, 2048)
"""The least and the most for a frame's longer side."""
RATE = 10


def _clock(movie: Movie, frame: int) -> str:
    if movie.times is None:
        return f"frame {frame}"
    minutes, seconds = divmod(round(movie.times[frame]), 60)
    return f"{minutes // 60} h {minutes % 60:02} min" + f" {seconds:02} s" * (
        (movie.frame_interval or 0) < 60
    )


def _captioned(canvas: np.ndarray, movie: Movie, frame: int, zoom: float) -> np.ndarray:
    image, (height, width) = Image.fromarray(canvas), canvas.shape[:2]
    pen, size = ImageDraw.Draw(image), max(height, width) // 32
    font = ImageFont.truetype(
        Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size
    )
    unit = (movie.pixel_size or 1) / zoom  # in a pixel of the video
    room = width * unit / 4
    length = max(n for n in np.multiply((1, 2, 5), 10 ** np.floor(np.log10(room))) if n <= room)
    right, bottom = width - size, height - size
    pen.rectangle((right - length / unit, bottom - size // 4, right, bottom), "white", "black")
    bar = f"{length:g} {'µm' if movie.pixel_size else 'px'}"
    for text, place, anchor in (
        (bar, (right - length / unit / 2, bottom - size // 3), "md"),
        (_clock(movie, frame), (size // 2, size // 2), "la"),
    ):
        pen.text(place, text, "white", font, anchor, stroke_width=2, stroke_fill="black")
    return np.asarray(image)


def write(path: Path, lineage: Lineage, movie: Movie, included: np.ndarray) -> None:
    """Of the tracks that are `included`."""
    zoom = float(np.clip(max(movie.shape[-2:]), *SIDES)) / max(movie.shape[-2:])
    height, width = (max(2, round(side * zoom)) for side in movie.shape[-2:])
    values = np.concatenate([sample(from_above(movie.image(t))) for t in spread(movie.count, 5)])
    low, high = np.nanpercentile(values, [0.5, 99.8]).tolist()
    trails = Trails(lineage, movie.window.origin, included, zoom)
    even, gain = (height + height % 2, width + width % 2), 255 / (high - low or 1)

    def picture(i: int) -> av.VideoFrame:
        grey = np.nan_to_num(
            (from_above(movie.image(i)).astype(np.float32) - low) * gain, copy=False
        )
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        grey = cv2.resize(grey, (width, height), interpolation=method).clip(0, 255).astype(np.uint8)
        grey = np.pad(grey, [(0, height % 2), (0, width % 2)])
        canvas, frame = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), int(lineage.frames[i])
        trails.draw(canvas, frame)
        pixels: Any = cv2.cvtColor(_captioned(canvas, movie, frame, zoom), cv2.COLOR_RGB2YUV_I420)
        return av.VideoFrame.from_ndarray(pixels, "yuv420p")

    with av.open(path, "w", "mp4") as file:
        stream = file.add_stream("h264", RATE, {"crf": "20", "preset": "veryfast", "threads": "1"})
        stream.height, stream.width, stream.pix_fmt = *even, "yuv420p"
        for i in range(movie.count):
            file.mux(stream.encode(picture(i)))
        file.mux(stream.encode())
