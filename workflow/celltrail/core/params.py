"""Every parameter, its range, its default and its help. config.yaml and the checks follow these.

Plain dataclasses, so that a job need not import pydantic; project/settings.py validates them.
"""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, MaxLen, MinLen

from celltrail.core.heads import NOMINAL_BALL

Positive = Annotated[int, Ge(1)]


@dataclass(frozen=True)
class PreprocessParams:
    """Read, normalise, denoise and resample. null takes the value that the model was trained with."""

    normalise: Literal["flat", "contrast", "range"] | None = None
    """flat: uneven light, padding and stamps removed. contrast: from the median. range: each frame's ends to -1 and 1."""
    darkest: Annotated[float, Ge(0), Le(40)] | None = None
    """% of pixels that set the low end. Raise if dirt sets it."""
    brightest: Annotated[float, Ge(0), Le(40)] | None = None
    """% of pixels that set the high end. Raise if debris outshines cells."""
    sigma: Annotated[float, Ge(0), Le(20)] | None = None
    """Gaussian filter, in resampled pixels. Raise for heavy noise."""
    working_diameter: Annotated[float, Ge(8), Le(100)] | None = None
    """What a 26 px cell is resampled to; in 3D, one of 18 px. Raise for finer outlines."""
    resize: Annotated[tuple[Positive, ...], MinLen(2), MaxLen(2)] | None = None
    """[height, width] to resample to, whatever the diameter."""
    min_focus: Annotated[float, Ge(0), Le(1)] = 0.6
    """Skip a frame less sharp than this share of its neighbours; 0 never."""
    jolts: bool = True
    """Measure stage jumps. Turn off if a whole sheet of cells really jumps."""


@dataclass(frozen=True)
class TileParams:
    """Divide the work."""

    size: Annotated[int, Ge(64), Le(4096)] = 1536
    """Largest tile side, in resampled pixels; less in a deep stack. Lower to save memory."""
    overlap: Annotated[float, Ge(0), Le(20)] = 3.0
    """Shared by two tiles, in diameters. Raise for long cells."""
    region: Annotated[int, Ge(64)] = 2048
    """Largest side of one job's part of a frame, in pixels."""
    block: Annotated[float, Gt(0)] = 40.0
    """Megapixels in one job. Raise for a GPU under Snakemake, where each job starts it anew."""


@dataclass(frozen=True)
class EmbedParams:
    """Run the network."""

    recurrent: bool = True
    """Carry the state from frame to frame. Off only for comparisons."""
    warm_up: Annotated[int, Ge(0), Le(64)] = 2
    """Frames that a time block replays before its first."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """auto takes a GPU if there is one, for a movie of 100 megapixels or more."""
    batch: Annotated[int, Ge(1)] = 16
    """Tiles sent to a GPU at once; halved if memory runs out."""


@dataclass(frozen=True)
class ClusterParams:
    """Group pixels into cells by mean shift."""

    bandwidth: Annotated[float, Gt(0), Le(2)] = 0.4
    """Kernel size, as 1 - cosine. Lower splits more cells."""
    coordinate_weight: Annotated[float, Ge(0.01), Le(100)] = 2.6
    """Weight of position, per diameter. Higher splits more cells."""
    join: Annotated[float, Gt(0), Le(1)] = 0.5
    """Least probability at which touching parts are one cell. Lower keeps long cells whole; 1 never."""
    offsets: bool = True
    """Move each point to its predicted cell centre first."""
    pairs: bool = False
    """Cluster two frames at once, and link through the one that pairs share."""
    foreground: Annotated[float, Ge(0.2), Le(0.95)] = 0.4
    """Least probability of a cell's pixel. Lower finds dimmer cells."""
    glow: Annotated[float, Ge(0), Le(3)] = 1.0
    """Scales the shipped model's widening of bright cells and narrowing of dim ones."""
    min_area: Annotated[float, Ge(0), Le(10)] = 0.1
    """Smallest cell, as a share of the typical area."""


@dataclass(frozen=True)
class MergeParams:
    """Join the tiles of a frame."""

    same_cell: Annotated[float, Gt(0), Le(1)] = 0.3
    """Masks that share this much of the smaller are one cell."""
    keep_cut: bool = True
    """Keep a cell cut by a tile's edge if no tile saw it whole."""


@dataclass(frozen=True)
class PropagateParams:
    """Join the cells that plainly match from frame to frame, and list the other candidates."""

    min_overlap: Annotated[float, Gt(0), Le(1)] = 0.55
    """Least IoU of a plain match."""
    max_rival: Annotated[float, Ge(0), Le(1)] = 0.08
    """Greatest IoU of a rival, and chance of a birth, in a plain match."""
    reach: Annotated[float, Gt(0), Le(20)] | None = None
    """Longest step, in diameters. null follows the speed of the movie's cells."""
    motion: bool = True
    """Allow for stage drift and predicted motion."""


@dataclass(frozen=True)
class LineageParams:
    """Decide links and divisions, and repair cells from their tracks. Costs are log odds, and shift the learned ones by how far they are from their defaults."""

    method: Literal["joint", "overlap"] = "joint"
    """joint weighs all evidence at once; overlap picks parents by dilated IoU alone."""
    end_cost: Annotated[float, Ge(0), Le(100)] = 6.0
    """Of a track that begins or ends. Higher links more."""
    division_cost: Annotated[float, Ge(-20), Le(1000)] = 0.0
    """Raise against false divisions; lower for missed ones."""
    gap_cost: Annotated[float, Ge(0), Le(100)] = 2.5
    """Of each frame in which a cell was missed."""
    max_gap: Annotated[int, Ge(0), Le(20)] = 3
    """Most missed frames to bridge."""
    cell_reward: Annotated[float, Ge(0), Le(100)] = 3.0
    """For keeping a cell. Lower drops more specks."""
    embedding_weight: Annotated[float, Ge(0), Le(100)] = 2.0
    """Scales the trust in the embeddings that the movie bears out."""
    mitosis_weight: Annotated[float, Ge(0), Le(10)] = 1.1
    """Likewise, in the network's signs of division."""
    min_cycle: Annotated[int, Ge(0)] = 0
    """Fewest frames from one division to the next."""
    repair: bool = True
    """Split and join masks where tracks call for it."""
    merge_frames: Annotated[int, Ge(0), Le(100)] = 6
    """Undo a split that joins again within this many frames."""
    parent_dilation: Annotated[float, Ge(0), Le(5)] = 0.12
    """overlap: growth of a new track's first mask, in diameters."""
    parent_frames: Annotated[int, Ge(1), Le(50)] = 2
    """overlap: frames to look back for a parent."""
    parent_overlap: Annotated[float, Ge(0), Le(1)] = 0.01
    """overlap: least IoU with a parent."""


@dataclass(frozen=True)
class MeasureParams:
    """Measure the cells, and choose the tracks that enter summaries and plots. The tables keep every track."""

    ring_gap: Annotated[float, Ge(0), Le(2)] = 0.08
    """From a cell's outline to its ring of cytoplasm, in diameters."""
    ring_width: Annotated[float, Gt(0), Le(2)] = 0.15
    """Of that ring, in diameters; at least a pixel and a half."""
    min_track_length: Positive = 1
    """Fewest frames in which a track was seen."""
    min_confidence: Annotated[float, Ge(0), Le(1)] = 0.0
    """Least `confidence` of a track."""


@dataclass(frozen=True)
class NetworkParams:
    """Sizes of a network trained from nothing (`train.start: null`)."""

    filters: Annotated[tuple[Positive, ...], MinLen(1), MaxLen(8)] = (48, 64, 80, 80)
    """Channels at each level."""
    dimensions: Annotated[int, Ge(2), Le(64)] = 8
    """Length of an embedding."""
    stride: Literal[1, 2, 4] = 4
    """The top level works on squares of this many pixels."""
    first_gru: Annotated[int, Ge(0)] = 1
    """First level, from 0, whose skip path has a GRU."""
    gate_kernel: Literal[1, 3] = 1
    """Width of the GRUs' gates."""
    candidate: Literal["tanh", "relu"] = "tanh"
    """Activation of the GRUs' candidate state."""
    least_update: Annotated[float, Ge(0), Le(1)] = 0.3
    """Share of a GRU's state that each frame must renew, so that it cannot drift."""
    norm: bool = True
    """Batch norm after each convolution."""
    residual: bool = True
    """Pass features round the GRUs and into the second hourglass."""
    previous_frame: bool = True
    """Keep the previous frame as part of the state."""
    heads: bool = True
    """Also predict foreground, offsets, motion, division and size."""
    slices: tuple[Annotated[float, Gt(0)], ...] = ()
    """For 3D: also see the slices that lie these many pixels above and below."""

    @classmethod
    def of(cls, values: dict[str, Any]) -> NetworkParams:
        """From a config or a model file, where `filters` is a list."""
        return replace(
            cls(**values), filters=tuple(values["filters"]), slices=tuple(values.get("slices", ()))
        )

    @property
    def remembers(self) -> bool:
        return self.previous_frame or self.first_gru < len(self.filters)

    @property
    def grid(self) -> int:
        """Side, in pixels, of the square that one embedding stands for."""
        return min(self.stride, 2)

    @property
    def multiple(self) -> int:
        """An input's sides must be multiples of this."""
        return self.stride << (len(self.filters) - 1)


@dataclass(frozen=True)
class TrainParams:
    """Training. An entry in `models` may set any of these for itself."""

    start: str | None = "general"
    """Model to start from; null builds a new `network`."""
    minutes: Annotated[float, Gt(0)] = 10.0
    """Time to train for."""
    steps: Annotated[int, Ge(1)] | None = None
    """In place of minutes: gives the same weights again."""
    seed: Annotated[int, Ge(0)] = 0
    """Seed of the initial weights and of the batches."""
    outlined: Literal["auto", "all", "some"] = "auto"
    """Whether a labelled frame outlines all its cells; auto judges each frame."""
    hold_out: Annotated[float, Ge(0), Le(0.5)] = 0.15
    """Share of the labels kept aside for scoring."""
    crop: Annotated[int, Ge(32), Le(1024)] = 128
    """Side of a training crop, in resampled pixels."""
    frames: Annotated[int, Ge(2), Le(32)] = 3
    """Frames in a clip; every fourth batch has twice as many."""
    clips: Annotated[int, Ge(1), Le(256)] = 4
    """Clips in a shard."""
    shards: Annotated[int, Ge(1), Le(64)] = 2
    """Shards in a batch; each can use a core."""
    neighbour_radius: Annotated[float, Ge(0)] = 1.0
    """Cells whose outlines are nearer than this, in diameters, must differ."""
    first_weight: Annotated[float, Ge(0)] = 0.3
    """Weight of the first hourglass's loss."""
    optimiser: Literal["muon", "adam"] = "muon"
    """Muon learns more in a short run."""
    learning_rate: Annotated[float, Gt(0), Le(1)] = 0.001
    """Learning rate at first."""
    final_learning_rate: Annotated[float, Ge(0), Le(1)] = 1e-05
    """Learning rate at the end."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """auto takes a GPU if there is one."""


@dataclass(frozen=True)
class StageParams:
    """The parameters of one movie's run."""

    preprocess: PreprocessParams = PreprocessParams()
    tile: TileParams = TileParams()
    embed: EmbedParams = EmbedParams()
    cluster: ClusterParams = ClusterParams()
    merge: MergeParams = MergeParams()
    propagate: PropagateParams = PropagateParams()
    lineage: LineageParams = LineageParams()

    @classmethod
    def of(cls, sections: dict[str, dict[str, Any]]) -> StageParams:
        return cls(**{name: STAGES[name](**values) for name, values in sections.items()})

    @classmethod
    def preset(cls, name: str) -> StageParams:
        return cls.of({stage: PRESETS[name].get(stage, {}) for stage in STAGES})


STAGES: dict[str, Any] = {stage.name: stage.type for stage in fields(StageParams)}
SECTIONS: dict[str, Any] = STAGES | {
    "measure": MeasureParams,
    "network": NetworkParams,
    "train": TrainParams,
}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "default": {},
    "published": {
        "preprocess": {"min_focus": 0.0, "jolts": False},
        "tile": {"size": 256, "overlap": 128 / 26},
        "embed": {"warm_up": 7},
        "cluster": {
            "bandwidth": 0.1,
            "coordinate_weight": 0.13,
            "join": 1.0,
            "offsets": False,
            "pairs": True,
            "min_area": 0.1,
            "foreground": 0.5,
            "glow": 0.0,
        },
        "merge": {"keep_cut": False},
        "propagate": {"min_overlap": 0.25, "max_rival": 1.0, "motion": False},
        "lineage": {"method": "overlap", "merge_frames": 2},
        "network": {
            "filters": [64] * 7,
            "dimensions": 16,
            "stride": 1,
            "first_gru": 0,
            "gate_kernel": 3,
            "candidate": "relu",
            "least_update": 0.0,
            "norm": False,
            "residual": False,
            "previous_frame": False,
            "heads": False,
        },
        "train": {
            "start": None,
            "crop": 256,
            "frames": 8,
            "clips": 1,
            "shards": 1,
            "first_weight": 1.0,
            "optimiser": "adam",
            "learning_rate": 0.0001,
        },
    },
}

MODEL_PREPROCESSING = {
    "default": {
        "normalise": "flat",
        "darkest": 0.1,
        "brightest": 0.1,
        "sigma": 0.0,
        "working_diameter": 26.0,
    },
    "published": {
        "normalise": "range",
        "darkest": 0.1,
        "brightest": 0.1,
        "sigma": 1.0,
        "working_diameter": 26.0,
    },
}
"""What a network built from nothing is trained with, under each preset. Its file then carries it."""

VOLUME_NETWORK = NetworkParams(
    filters=(48, 64, 80), first_gru=3, previous_frame=False, slices=(3.0, 6.5, 11.0, 18.0)
)
VOLUME_PREPROCESSING = MODEL_PREPROCESSING["default"] | {
    "normalise": "contrast",
    "working_diameter": NOMINAL_BALL,
}
"""Likewise, for 3D. That network takes each frame by itself."""
