"""One movie of a checked config."""

from dataclasses import dataclass
from math import prod
from typing import Any

from celltrail.core.gpu import may_take_gpu
from celltrail.core.params import TileParams
from celltrail.network.model import default_model
from celltrail.stages import tile

READING = ("position", "names", "axes", "channel", "frames", "crop", "drawn")


def is_networked(fields: dict[str, Any]) -> bool:
    """Given masks link as well without the network, unless a model was chosen for them."""
    return not fields.get("drawn") and (fields.get("masks") is None or "model" in fields)


@dataclass
class Entry:
    fields: dict[str, Any]  # as in the config, with a name
    header: dict[str, Any]  # see `headers.Header`
    sections: dict[str, dict[str, Any]]
    marks: dict[str, str]  # a fingerprint for each of its files
    measure: dict[str, Any]
    is_trial: bool = False  # of a part of a movie whose result is beside it

    def file(self, key: str) -> dict[str, str] | None:
        """A path with its fingerprint: in a task, it reruns the job if the file changes."""
        return (
            {"path": self.fields[key], "mark": self.marks.get(key, "")}
            if key in self.fields
            else None
        )

    @property
    def source(self) -> dict[str, Any]:
        """The movie's file and how to read it."""
        options = {key: self.fields[key] for key in READING if key in self.fields}
        options["position"] = self.header["position"] or None
        options |= self.header.get("stacks", {})
        return {"path": self.fields["path"], "mark": self.header["mark"], "options": options}

    @property
    def model(self) -> str:
        return self.fields.get("model") or default_model(len(self.header["shape"]))

    @property
    def networked(self) -> bool:
        return is_networked(self.fields)

    @property
    def units(self) -> dict[str, float | None]:
        return {key: self.fields.get(key) for key in ("pixel_size", "frame_interval")}

    @property
    def outlining(self) -> dict[str, dict[str, Any]]:
        """The sections that decide which cells a preprocessed frame has."""
        return {name: self.sections[name] for name in ("tile", "embed", "cluster", "merge")}

    @property
    def may_take_gpu(self) -> bool:
        pixels = self.header["count"] * prod(self.header["shape"])
        return may_take_gpu(self.sections["embed"]["device"], pixels)

    @property
    def regions(self) -> int:
        return prod(tile.region_grid(self.header["shape"], TileParams(**self.sections["tile"])))

    @property
    def blocks(self) -> list[range]:
        return tile.blocks(
            self.header["count"], self.header["shape"], TileParams(**self.sections["tile"])
        )

    @property
    def megapixels(self) -> float:
        """Of one frame."""
        return prod(self.header["shape"]) / 1e6
