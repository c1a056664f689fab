from celltrail.jobs import job

with job(snakemake) as params:
    import json

    from celltrail import store
    from celltrail.lineage import Lineage
    from celltrail.paths import atomic
    from celltrail.truth import Truth, score

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    scores = score(lineage, Truth.load(params.truth and params.truth["path"], lineage.shape))
    with atomic(snakemake.output.scores) as path:
        path.write_text(json.dumps(scores, indent=1))
