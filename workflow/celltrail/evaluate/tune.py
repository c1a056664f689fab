"""Search the parameters after `embed` for a movie with truth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol, Self

from celltrail.core.lineage import Lineage
from celltrail.core.params import StageParams
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth

SEARCH: dict[tuple[str, str], Sequence[float]] = {
    ("cluster", "foreground"): (0.25, 0.4, 0.5, 0.65),
    ("cluster", "glow"): (0.0, 1.0),
    ("cluster", "coordinate_weight"): (1.2, 1.8, 2.6, 3.5),
    ("cluster", "bandwidth"): (0.25, 0.4, 0.6),
    ("cluster", "join"): (0.3, 0.5, 0.7, 1.0),
    ("cluster", "min_area"): (0.04, 0.1, 0.25),
    ("lineage", "division_cost"): (-2.0, 0.0, 2.0, 5.0, 12.0),
    ("lineage", "end_cost"): (4.5, 6.0, 7.5, 9.0),
    ("lineage", "cell_reward"): (2.0, 3.0, 5.0),
    ("lineage", "mitosis_weight"): (0.3, 0.7, 1.1, 1.6),
    ("lineage", "max_gap"): (1, 3, 5),
    ("lineage", "merge_frames"): (2, 4, 8),
    ("lineage", "min_cycle"): (0, 4, 10, 20),
}
LEAST_GAIN = 0.001
"""A smaller gain is likely chance, and the value stays as it was."""


def merit(scores: dict[str, Any]) -> float:
    """OP, with a quarter of the weight for each of BC and CT. Where no cell divides, each false division costs."""
    divisions = scores["BC"] if scores["BC"] is not None else -0.02 * scores["false_divisions"]
    return float((scores["OP"] or scores["TRA"]) + (scores["CT"] + divisions) / 4)


class Tunable(Protocol):
    """What `tune` needs of a `pipeline.run.Run`."""

    @property
    def params(self) -> StageParams: ...
    def changed(self, *, params: StageParams) -> Self: ...
    def lineage(self) -> Lineage: ...


def tune(
    run: Tunable, truth: Truth, masks_given: bool
) -> tuple[dict[str, dict[str, float]], dict[str, Any], dict[str, Any]]:
    """One parameter at a time, keeping what helps. Returns the values, and the scores before and after."""
    first = best = score(run.lineage(), truth)
    chosen: dict[str, dict[str, float]] = {}
    for (stage, key), values in SEARCH.items():
        if stage == "cluster" and masks_given:
            continue
        for value in values:
            section = replace(getattr(run.params, stage), **{key: value})
            trial = run.changed(params=replace(run.params, **{stage: section}))
            if trial.params != run.params:
                scores = score(trial.lineage(), truth)
                if merit(scores) > merit(best) + LEAST_GAIN:
                    run, best = trial, scores
        chosen.setdefault(stage, {})[key] = getattr(getattr(run.params, stage), key)
    return chosen, first, best


def as_config(
    chosen: dict[str, dict[str, float]], before: dict[str, Any], after: dict[str, Any]
) -> str:
    lines = ["# Scores on the movie that these were tuned on; expect less on others."]
    lines += [
        f"# {name}: {before[name]} before, {after[name]} after"
        for name in ("OP", "TRA", "BC", "CT")
    ]
    for stage, values in chosen.items():
        lines += [f"{stage}:", *(f"  {key}: {value}" for key, value in values.items())]
    return "\n".join(lines) + "\n"
