from celltrail.jobs import job, open_movie

with job(snakemake) as params:
    from celltrail import store
    from celltrail.exports import trackmate
    from celltrail.lineage import Lineage
    from celltrail.paths import atomic

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with atomic(snakemake.output.xml) as path:
        trackmate.write(path, lineage, open_movie(params.source, params.units))
