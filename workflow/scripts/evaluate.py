from celltrail.project.jobs import job

with job(snakemake) as params:
    import json

    from celltrail.core.lineage import Lineage
    from celltrail.evaluate.scores import score
    from celltrail.evaluate.truth import Truth
    from celltrail.io import store
    from celltrail.io.paths import atomic

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    frames = store.read_frames(snakemake.input.frames)
    truth = Truth.load(params.truth and params.truth["path"], frames.window, frames.geometry.shape)
    scores = score(lineage, truth)
    with atomic(snakemake.output.scores) as path:
        path.write_text(json.dumps(scores, indent=1))
