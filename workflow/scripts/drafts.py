from celltrail.project.jobs import job, open_movie

with job(snakemake) as params:
    from pathlib import Path

    from celltrail.core.lineage import Lineage
    from celltrail.io import store
    from celltrail.training import drafts

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    drafts.write(Path(snakemake.output.listing), lineage, open_movie(params.source))
