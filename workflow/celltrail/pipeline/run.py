"""The one place where the seven stages are wired together.

Stages are imported where they run: a job is one stage, and numba and OpenCV are slow to load.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from math import prod
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np

from celltrail.core.cells import Candidates, Cells, FrameCells, SecondLook
from celltrail.core.corrections import Correction
from celltrail.core.frames import Field, Frame, Frames
from celltrail.core.lineage import Lineage
from celltrail.core.params import STAGES, PreprocessParams, StageParams
from celltrail.core.streams import map_ahead
from celltrail.network.model import Model, default_model
from celltrail.network.scorer import Scorer, shipped_weights
from celltrail.stages import tile

if TYPE_CHECKING:
    from celltrail.io.readers.labels import Labels
    from celltrail.io.readers.movie import Movie
    from celltrail.network.predict import Predictor
    from celltrail.pipeline.diameter import Ruler

ORDER = list(STAGES)
FIRST_READER = {"border": "lineage", "corrections": "lineage", "scorer": "lineage"} | dict.fromkeys(
    ("movie", "model", "diameter", "masks", "networked"), "preprocess"
)
"""For each input of a run, the first stage that it affects."""
RECORDS: dict[str, Any] = {
    "tile": tile.Plan,
    "embed": Field,
    "cluster": FrameCells,
    "merge": FrameCells,
    "propagate": Candidates,
    "lineage": Lineage,
    "second_look": SecondLook,
}
REMARKS = {
    "measured": "cells measure about {:.0f} px across.",
    "assumed": "no cells were found to measure, so a diameter of {:.0f} px is assumed.",
}
DRAFTS = 12
"""Of the last corrections, that many can be taken back without applying the others again."""
STREAMED = ("embed", "cluster", "merge")
"""These come in parts, and pass through memory a frame at a time. The others are kept."""


class Cancelled(Exception):
    """The run was cancelled. What it had finished is kept."""


def store_path(work: Path, stage: str, *part: int | str) -> Path:
    """Of a stage's output in a movie's work folder. A part is a region and a block, or a block."""
    return work / stage / f"{'-'.join(map(str, part))}.zarr" if part else work / f"{stage}.zarr"


@dataclass(frozen=True, eq=False)
class Run:
    """A movie's stages, each computed when it is first needed.

    run = Run(movie)
    run.lineage()
    run.changed(corrections=lines).lineage()  # only the lines that are new are applied
    """

    movie: Movie | None = None  # for `preprocess`, and for its frames if they were not stored
    params: StageParams = StageParams()
    model: Model | str | Path | None = None  # by default, the shipped one for the movie
    diameter: float | None = None
    masks: Labels | None = None
    border: int = 0
    corrections: Sequence[Correction] = ()
    threads: int = 1
    scorer: Scorer | None = None  # in place of the model's
    networked: bool = True
    """Whether the network also looks at a movie whose `masks` are given."""
    progress: Callable[[str, int, int], None] | None = None
    """Told a stage, the frames that it has done, and their number; perhaps from several threads."""
    work: Path = Path()
    stored: Sequence[str] = ()
    """The stages whose output is read from `work`."""
    _kept: dict[str, Any] = field(default_factory=dict)
    _cancelled: Event = field(default_factory=Event)

    def changed(self, **changes: Any) -> Run:
        """A run with other inputs, which has this one's results for the stages before they matter."""
        new = replace(self, **changes)
        stale = [FIRST_READER[key] for key in changes if key in FIRST_READER]
        stale += [s for s in ORDER if getattr(new.params, s) != getattr(self.params, s)]
        valid = ORDER[: min(map(ORDER.index, stale), default=len(ORDER))]
        valid += ["second_look"] * ("propagate" in valid)
        kept = {stage: output for stage, output in self._kept.items() if stage in valid}
        if list(changes) == ["corrections"] and "drafts" in self._kept:
            pairs = enumerate(zip(self.corrections, new.corrections, strict=False))
            shared = next(
                (i for i, (a, b) in pairs if a != b),
                min(len(self.corrections), len(new.corrections)),
            )
            kept["drafts"] = {n: draft for n, draft in self._kept["drafts"].items() if n <= shared}
        stored = [stage for stage in self.stored if stage in valid]
        return replace(new, stored=stored, _kept=kept, _cancelled=Event())

    def cancel(self) -> None:
        """From any thread. The call that is computing raises `Cancelled` at its next frame."""
        self._cancelled.set()

    def frames(self) -> Frames:
        if "preprocess" not in self._kept:
            if "preprocess" in self.stored:
                from celltrail.io import store

                frames = store.read_frames(store_path(self.work, "preprocess"))
                if frames.images is None and self.movie:
                    from celltrail.stages.preprocess import Remade

                    frames.images = Remade(
                        self.movie.image, self.movie.count, frames.geometry, frames.params
                    )
            else:
                stream, count, about = self._preprocess()
                images = np.empty((count, *about["geometry"].resampled), np.int8)
                usable, jolts = np.empty(count, bool), np.empty((count, images.ndim - 1))
                for t, frame in enumerate(stream):
                    images[t], usable[t], jolts[t] = frame.image, frame.usable, frame.jolt
                frames = Frames(**about, images=images, usable=usable, jolts=jolts)
            self._kept["preprocess"] = frames
        return self._kept["preprocess"]

    def candidates(self) -> Candidates:
        (candidates,) = self._output("propagate")
        return candidates

    def lineage(self) -> Lineage:
        (lineage,) = self._output("lineage")
        return lineage

    def second_look(self) -> SecondLook:
        """For the verdict; it does not depend on `lineage`."""
        (look,) = self._output("second_look")
        return look

    def save(self, stage: str, *part: int) -> list[str]:
        """Write a stage's output, or a part of it, into `work`. Returns what to tell the user."""
        from celltrail.io import store

        path = store_path(self.work, stage, *part)
        if stage == "preprocess":
            from celltrail.stages.preprocess import is_worth_storing

            assert self.movie is not None
            stream, _, about = self._preprocess()
            source = self.movie.source
            pixels = not source.seeks or is_worth_storing(about["geometry"], source.dtype.itemsize)
            store.write_frames(path, stream, pixels, **about)
            remark = REMARKS.get(about["diameter_from"])
            return [remark.format(about["geometry"].diameter)] if remark else []
        if stage == "lineage":
            store.write(path, [self.lineage()], **self.lineage().counts())
            return [f"corrections: {problem}" for problem in self.lineage().problems]
        store.write(path, self._output(stage, *part))
        return []

    def _output(self, stage: str, *part: int) -> Iterable[Any]:
        if stage in self._kept:
            return self._kept[stage]
        if stage in self.stored:
            from celltrail.io import store

            records = store.read(store_path(self.work, stage, *part), RECORDS[stage])
        else:
            records = getattr(self, f"_{stage}")(*part)
        return records if stage in STREAMED else self._kept.setdefault(stage, list(records))

    def _report(self, stage: str, done: int, count: int) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        if self.progress:
            self.progress(stage, done, count)

    @cached_property
    def _model(self) -> Model:
        if isinstance(self.model, Model):
            return self.model
        return Model.load(self.model or default_model(len(self.movie.shape) if self.movie else 2))

    @cached_property
    def _network(self) -> Predictor:
        from celltrail.network.predict import Predictor

        pixels = 0
        if self.params.embed.device == "auto":
            pixels = len(self.frames().usable) * prod(self.frames().geometry.shape)
        return Predictor(self._model, self.params.embed, pixels)

    @property
    def _masks_alone(self) -> bool:
        return self.masks is not None and (self.masks.movie.drawn or not self.networked)

    @property
    def _plan(self) -> tile.Plan:
        (plan,) = self._output("tile")
        return plan

    def _outline(self, frames: Frames) -> Cells:
        """The cells of some other frames, by this run's network and settings."""
        run = Run(params=self.params, _kept={"preprocess": frames}, _cancelled=self._cancelled)
        vars(run)["_network"] = self._network
        return run.candidates().cells

    def _judge(self, params: StageParams, model: Model) -> Callable[[Frames], Cells]:
        """Outlines a few small parts, on the CPU: on a cluster only `embed` is given a GPU."""
        params = replace(params, embed=replace(params.embed, device="cpu"))
        return Run(params=params, model=model, _cancelled=self._cancelled)._outline

    def _ruler(self, count: int) -> Ruler:
        """With default settings, so that only `preprocess` decides the diameter."""
        from celltrail.pipeline.diameter import Ruler, scenes
        from celltrail.stages.preprocess import spread

        assert self.movie is not None
        model = (
            self._model
            if self._model.network.heads
            else Model.load(default_model(len(self.movie.shape)))
        )
        frames = scenes(map(self.movie.image, spread(self.movie.count, count)))
        return Ruler(
            frames,
            replace(model.complete(PreprocessParams()), resize=None),
            self._judge(StageParams(), model),
            self.movie.spacing,
            self.threads,
        )

    def _second_look(self) -> list[SecondLook]:
        from celltrail.pipeline.second_look import second_look

        frames = self.frames()
        given = frames.diameter_from == "given" and not frames.masks_given
        finer = self._ruler(1).finer(frames.geometry.diameter) if given else 0.0
        outline = None if frames.masks_given else self._judge(self.params, self._model)
        return [second_look(frames, outline, finer)]

    def _preprocess(self) -> tuple[Iterator[Frame], int, dict[str, Any]]:
        """The frames as they come, their number, and the other fields of `Frames`."""
        from celltrail.pipeline.prepare import prepare

        movie = self.movie
        assert movie is not None
        prepared = prepare(
            movie,
            self._model,
            self.params.preprocess,
            self.diameter,
            lambda: self._ruler(4).measure(self._model.diameter),
            self.masks,
            not self._masks_alone,
            self.threads,
        )

        def reported() -> Iterator[Frame]:
            for frame in prepared.frames:
                self._report("preprocess", frame.index + 1, movie.count)
                yield frame

        about = {"geometry": prepared.geometry, "window": movie.window, "params": prepared.params}
        about |= {"diameter_from": prepared.diameter_from, "masks_given": self.masks is not None}
        return reported(), movie.count, about

    def _tile(self) -> list[tile.Plan]:
        frames = self.frames()
        return [tile.Plan.of(frames.geometry, len(frames.usable), self.params.tile)]

    def _embed(self, region: int, block: int) -> Iterator[Field]:
        from celltrail.stages.embed import embed

        frames, part, params = self.frames(), self._plan.regions[region], self.params.embed
        warm_up = params.warm_up * self._network.sizes.remembers
        indices, first = tile.replayed(range(*self._plan.blocks[block]), frames.usable, warm_up)
        images, z_step = frames.read(indices, part.window), frames.geometry.working_spacing[0]
        return embed(images, part.tiles, self._network, params, first, z_step)

    def _cluster(self, region: int, block: int) -> Iterator[FrameCells]:
        from celltrail.stages.cluster import cluster

        frames, fields = self.frames(), self._output("embed", region, block)
        return cluster(fields, frames.geometry, frames.jolts, self.params.cluster)

    def _merge(self, block: int) -> Iterator[FrameCells]:
        from celltrail.stages.merge import merge, unseen

        if self.masks and self._masks_alone:
            indices, _ = tile.replayed(range(*self._plan.blocks[block]), self.frames().usable, 0)
            return unseen(self.masks, indices)
        regions = [self._output("cluster", i, block) for i in range(len(self._plan.regions))]
        return merge(regions, self.frames().geometry, self.params.merge, self.masks)

    def _propagate(self) -> list[Candidates]:
        from celltrail.stages.propagate import propagate

        frames, done = self.frames(), set[int]()

        def reported(block: Iterable[FrameCells]) -> list[FrameCells]:
            found = []
            for cells in block:
                done.add(cells.frame)
                self._report("merge", len(done), int(frames.usable.sum()))
                found.append(cells)
            return found

        blocks = [self._output("merge", i) for i in range(len(self._plan.blocks))]
        found = chain.from_iterable(map_ahead(reported, blocks, self.threads))
        return [propagate(found, frames.geometry, frames.jolts, self.params.propagate)]

    def _lineage(self) -> list[Lineage]:
        from celltrail.stages.lineage import corrected, draft, finished

        frames = self.frames()
        self._report("lineage", 0, len(frames.usable))
        drafts = self._kept.setdefault("drafts", {})  # by the number of corrections applied
        if not drafts:
            scorer = self.scorer or Scorer(self._model.linker or shipped_weights())
            given, params = frames.masks_given, self.params.lineage
            drafts[0] = draft(
                self.candidates(),
                frames.geometry,
                frames.window,
                params,
                scorer,
                self.border,
                given,
            )
        for n in range(max(drafts), len(self.corrections)):
            drafts[n + 1] = corrected(drafts[n], self.corrections[n], frames.window)
            drafts.pop(n - DRAFTS or None, None)
        result = finished(drafts[len(self.corrections)], frames.window)
        self._report("lineage", len(frames.usable), len(frames.usable))
        return [result]
