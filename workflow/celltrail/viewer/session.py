"""A result that is open for fixing. Each correction is saved before it is shown."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from celltrail.core.corrections import Correction, Refused
from celltrail.core.lineage import Lineage
from celltrail.core.masks import Masks
from celltrail.core.params import StageParams
from celltrail.io.corrections import movie_label, read_corrections, write_corrections
from celltrail.io.readers.labels import Labels
from celltrail.pipeline.run import Run
from celltrail.project.fingerprint import digest
from celltrail.project.graph import Graph, Job
from celltrail.project.jobs import CORRECTIONS
from celltrail.project.project import Project
from celltrail.project.recipes import LABELS, reopened
from celltrail.project.record import Record
from celltrail.project.tasks import Tasks
from celltrail.project.work import open_movie
from celltrail.training import drafts


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder.resolve(), folder.resolve() / CORRECTIONS
        self.record = Record(self.folder)
        self.edits: list[int] = []
        """For each edit since it was opened, how many lines it wrote."""
        self.reopen()

    def reopen(self) -> None:
        """With the stages in work/ where they are fresh. Otherwise they are computed again."""
        graph = Graph(Tasks(project := Project(*reopened(self.folder))))
        ((name, entry),) = project.movies.items()
        self.name, self.movie = entry.fields["name"], open_movie(entry.source, entry.units)
        fresh = [stage for stage in ("preprocess", "propagate") if graph.is_fresh(Job(stage, name))]
        self.run = Run(
            self.movie,
            StageParams.of(entry.sections),
            project.models.param(entry.model)["path"],
            entry.fields.get("diameter"),
            Labels.open(entry.fields["masks"], self.movie) if "masks" in entry.fields else None,
            entry.fields.get("border", 0),
            self._saved(),
            threads=2,
            networked=entry.networked,
            work=project.work / name,
            stored=fresh,
        )
        self.diameter = self.run.frames().geometry.diameter

    @property
    def lineage(self) -> Lineage:
        return self.run.lineage()

    def _saved(self) -> list[Correction]:
        return read_corrections(self.file, self.movie.signature) if self.file.exists() else []

    def _save(self, run: Run) -> None:
        # A file from elsewhere may hold notes, which writing it anew would lose.
        if self.file.exists() and digest(self.file) != self.record.read("viewer").get("saved"):
            text = self.file.read_bytes()
            self.record.keep([CORRECTIONS])
            self.file.write_bytes(text)
        write_corrections(
            self.file,
            run.corrections,
            len(self.movie.shape),
            movie_label(self.name, self.movie.signature),
        )
        self.record.write("viewer", self.record.read("viewer") | {"saved": digest(self.file)})
        self.run = run

    def apply(self, *lines: Correction) -> None:
        """As one edit, after whatever the file holds by now. Raises `Refused`, and then saves nothing."""
        saved = self._saved()
        numbered = [replace(line, number=len(saved) + 2 + i) for i, line in enumerate(lines)]
        run = self.run.changed(corrections=saved + numbered)
        for line in numbered:
            for problem in run.lineage().problems.tolist():
                if problem.startswith(f"Line {line.number} ({line.action})"):
                    raise Refused(problem.partition(": ")[2])
        self._save(run)
        self.edits.append(len(lines))

    def undo(self) -> None:
        """The last edit; or the last line, of those from before it was opened."""
        if saved := self._saved():
            self._save(
                self.run.changed(corrections=saved[: -(self.edits.pop() if self.edits else 1)])
            )

    def place(self, row: int) -> list[float]:
        cells = self.lineage.cells
        return [float(cells["frame"][row]), *cells["centre"][row].round(1).tolist()]

    def paint(self, frame: int, labels: np.ndarray) -> None:
        """Make a frame's masks those of a label image of the whole frame, which has the tracks' numbers."""
        lineage, changed = self.lineage, labels != (was := self.lineage.labels(frame))
        rows = dict(
            zip(
                lineage.numbers(lineage.cells.rows(frame)).tolist(),
                lineage.cells.rows(frame).tolist(),
                strict=True,
            )
        )
        # A cell that only lost pixels to another needs no line of its own.
        erased = np.unique(was[changed & (labels == 0)]).tolist()
        lines = []
        for number in dict.fromkeys([*erased, *filter(None, np.unique(labels[changed]).tolist())]):
            mask = Masks.from_image(labels == number)[0]
            if not len(mask):
                lines.append(Correction(0, "remove", [self.place(rows[number])]))
                continue
            place = (
                self.place(rows[number])
                if number in rows
                else [frame, *mask.moments()[0][0].round(1).tolist()]
            )
            lines.append(
                Correction(
                    0,
                    "paint" if number in rows else "draw",
                    [place],
                    tuple(mask.runs.ravel().tolist()),
                )
            )
        if lines:
            self.apply(*lines)

    @property
    def labelled(self) -> list[int]:
        """The frames whose outlines the user has called right."""
        return self.record.read("viewer").get("labelled", [])

    def set_labelled(self, frames: Sequence[int]) -> None:
        self.record.write("viewer", self.record.read("viewer") | {"labelled": sorted(set(frames))})

    def write_labels(self) -> None:
        with self.record.refreshing(LABELS, "", LABELS) as staging:
            drafts.write(staging / LABELS, self.lineage, self.movie, self.labelled)
