from celltrail.jobs import job, open_movie

with job(snakemake) as params:
    from celltrail import measure, store
    from celltrail.exports import tables
    from celltrail.lineage import Lineage
    from celltrail.paths import atomic

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    movie = open_movie(params.source, params.units)
    with atomic(snakemake.output.cells) as cells, atomic(snakemake.output.tracks) as tracks:
        tables.write(cells, measure.cell_table(lineage, movie))
        tables.write(tracks, measure.track_table(lineage, movie))
