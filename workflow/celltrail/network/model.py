"""A model: one safetensors file with the weights, architecture, preprocessing and format version."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from celltrail.core.errors import InputError
from celltrail.core.params import NetworkParams, PreprocessParams
from celltrail.io.paths import atomic, bundled

FORMAT = 3
"""Format 2 is the same, but without `slices`; format 1 also lacks a linker and the `flat` normalisation."""
LINKER = "linker."
DEFAULT, VOLUME = "general", "volume"


def shipped() -> dict[str, Path]:
    return {file.stem: file for file in sorted(bundled("models").glob("*.safetensors"))}


def default_model(axes: int) -> str:
    """For a movie with that many axes in space."""
    return VOLUME if axes > 2 else DEFAULT


@dataclass
class Model:
    network: NetworkParams
    preprocess: dict[str, Any]
    weights: dict[str, np.ndarray]
    diameter: float | None = None  # of the cells it was trained on, in their movies' pixels
    glow: float = 0.0  # logits by which outlines move out for each e-fold of a cell's brightness
    linker: dict[str, np.ndarray] = field(default_factory=dict)  # its own scorer, if it has one
    is_from_file: bool = field(default=False, init=False)

    @classmethod
    def load(cls, name: str | Path) -> Model:
        """A shipped model by name, or a file."""
        path = shipped().get(str(name), Path(name))
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads((file.metadata() or {})["celltrail"])
                weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError, KeyError) as error:
            raise InputError(f"{path} is not a celltrail model ({error}).") from error
        if about["format"] > FORMAT:
            raise InputError(
                f"{path} has model format {about['format']}. Upgrade celltrail to use it."
            )
        network = NetworkParams.of(about["network"])
        own = [key for key in weights if key.startswith(LINKER)]
        linker = {key.removeprefix(LINKER): weights.pop(key) for key in own}
        model = cls(network, about["preprocess"], weights, about["diameter"], about["glow"], linker)
        model.is_from_file = True
        return model

    def save(self, path: str | Path) -> None:
        about = {"format": FORMAT, "network": asdict(self.network), "preprocess": self.preprocess}
        metadata = {"celltrail": json.dumps(about | {"diameter": self.diameter, "glow": self.glow})}
        linker = {LINKER + key: value for key, value in self.linker.items()}
        with atomic(path) as partial:
            partial.write_bytes(save(self.weights | linker, metadata))

    @property
    def is_trained(self) -> bool:
        """By a user, on movies of their own."""
        return self.diameter is not None

    def blended(self, other: Model) -> Model:
        """With weights halfway to those of a model that it was trained from."""
        pairs = ((key, mine, other.weights[key]) for key, mine in self.weights.items())
        return replace(
            self, weights={key: np.array((a.astype(float) + b) / 2, a.dtype) for key, a, b in pairs}
        )

    def widened(self, logits: float) -> Model:
        """With every pixel that much more likely to be a cell's."""
        key = "foreground_head.conv.bias"
        return replace(self, weights=self.weights | {key: self.weights[key] + logits})

    def complete(self, params: PreprocessParams) -> PreprocessParams:
        """`params`, with the model's own values where it has none."""
        unset = {
            key: value for key, value in self.preprocess.items() if getattr(params, key) is None
        }
        return replace(params, **unset)
