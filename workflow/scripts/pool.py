from celltrail.project.jobs import job

with job(snakemake) as params:
    from celltrail.exports import tables
    from celltrail.io.paths import atomic

    movies = zip(params.movies, snakemake.input.tables, strict=True)
    with atomic(snakemake.output.table) as path:
        tables.pool(path, [(movie["name"], movie["group"], table) for movie, table in movies])
