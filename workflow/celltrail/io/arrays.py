"""The arrays of a store, in zarr's format 3. A small movie has a hundred of them, and the zarr library
takes longer to open those than the movie takes to track; so the chunks are written and read here."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from imagecodecs import blosc_decode, blosc_encode

ABOUT = "zarr.json"
BLOCK = 1 << 17
"""Bytes that are compressed together."""


def describe(folder: Path, kind: str, **about: Any) -> None:
    (folder / ABOUT).write_text(json.dumps({"zarr_format": 3, "node_type": kind} | about))


@dataclass
class Array:
    """It grows along its first axis."""

    folder: Path
    dtype: str
    shape: list[int]
    chunks: list[int]

    @property
    def _by_column(self) -> bool:
        """A narrow table compresses far better so."""
        return len(self.shape) == 2 and self.shape[1] <= 16

    def _file(self, place: tuple[int, ...]) -> str:
        return f"{self.folder}/c.{'.'.join(map(str, place))}"

    def append(self, rows: np.ndarray) -> None:
        """At most a chunk's depth of them, and fewer only at the end."""
        starts = (range(0, n, step) for n, step in zip(rows.shape, self.chunks, strict=True))
        for corner in product(*starts):
            chunk = rows[*(slice(a, a + n) for a, n in zip(corner, self.chunks, strict=True))]
            if list(chunk.shape) != self.chunks:
                chunk = np.pad(chunk, [(0, n) for n in np.subtract(self.chunks, chunk.shape)])
            chunk = np.ascontiguousarray(chunk.T if self._by_column else chunk, self.dtype)
            place = (a // n for a, n in zip((self.shape[0], *corner[1:]), self.chunks, strict=True))
            packed = blosc_encode(
                chunk.data,  # type: ignore[arg-type]
                1,
                compressor="zstd",
                shuffle=int(chunk.itemsize > 1),
                blocksize=BLOCK,
                typesize=chunk.itemsize,
                numthreads=1,
            )
            with open(self._file(tuple(place)), "wb") as file:
                file.write(packed)
        self.shape[0] += len(rows)

    def close(self) -> dict[str, Any]:
        """Gives what it takes, beside its folder, to open it again."""
        size = np.dtype(self.dtype).itemsize
        blosc = {
            "cname": "zstd",
            "clevel": 1,
            "shuffle": "shuffle" if size > 1 else "noshuffle",
            "typesize": size,
            "blocksize": BLOCK,
        }
        codecs = [("transpose", {"order": [1, 0]})] * self._by_column
        describe(
            self.folder,
            "array",
            shape=self.shape,
            data_type=self.dtype,
            chunk_grid={"name": "regular", "configuration": {"chunk_shape": self.chunks}},
            chunk_key_encoding={"name": "default", "configuration": {"separator": "."}},
            fill_value=np.zeros((), self.dtype).item(),
            codecs=[
                {"name": name, "configuration": options}
                for name, options in [*codecs, ("bytes", {"endian": "little"}), ("blosc", blosc)]
            ],
        )
        return {"dtype": self.dtype, "shape": self.shape, "chunks": self.chunks}

    def _chunk(self, place: tuple[int, ...]) -> np.ndarray:
        with open(self._file(place), "rb") as file:
            values = np.frombuffer(blosc_decode(file.read(), numthreads=1), self.dtype)
        return values.reshape(self.chunks, order="F" if self._by_column else "C")

    def __getitem__(self, part: tuple[slice, ...]) -> np.ndarray:
        part += (slice(None),) * (len(self.shape) - len(part))
        spans = [range(n)[each] for n, each in zip(self.shape, part, strict=True)]
        out = np.empty(list(map(len, spans)), self.dtype)
        pieces = [
            [
                (i, max(span.start, i * n), min(span.stop, i * n + n), span.start, i * n)
                for i in range(span.start // n, -(-span.stop // n))
            ]
            for span, n in zip(spans, self.chunks, strict=True)
        ]
        for piece in product(*pieces) if out.size else ():
            chunk = self._chunk(tuple(i for i, *_ in piece))
            out[*(slice(a - first, b - first) for _, a, b, first, _ in piece)] = chunk[
                *(slice(a - first, b - first) for _, a, b, _, first in piece)
            ]
        return out
