from celltrail.project.jobs import job, open_movie

with job(snakemake) as params:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import tables
    from celltrail.io import store
    from celltrail.io.paths import atomic
    from celltrail.measure.tables import cell_table, track_table

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    movie = open_movie(params.source, params.units)
    with atomic(snakemake.output.cells) as cells, atomic(snakemake.output.tracks) as tracks:
        tables.write(cells, cell_table(lineage, movie))
        tables.write(tracks, track_table(lineage, movie))
