from celltrail.project.jobs import job, open_movie

with job(snakemake) as params:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import trackmate
    from celltrail.io import store
    from celltrail.io.paths import atomic

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with atomic(snakemake.output.xml) as path:
        trackmate.write(path, lineage, open_movie(params.source, params.units))
