from celltrail.project.jobs import job, publishing

with job(snakemake) as task:
    import json

    from celltrail.core.lineage import Lineage
    from celltrail.evaluate.scores import score
    from celltrail.evaluate.truth import Truth
    from celltrail.io import store

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    frames = store.read_frames(snakemake.input.frames)
    truth = Truth.load(task.truth and task.truth["path"], frames.window, frames.geometry.shape)
    scores = score(lineage, truth)
    with publishing(task) as out:
        (out / "scores.json").write_text(json.dumps(scores, indent=1))
