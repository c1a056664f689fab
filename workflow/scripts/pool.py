from celltrail.project.jobs import gathered, job, publishing

with job(snakemake) as task, publishing(task) as out:
    from celltrail.exports import pooled, tables
    from celltrail.measure import compare

    movies, (tracks, listing, differences) = gathered(task), (out / path for path in task.paths)
    pooled.write_tracks(tracks, movies)
    pooled.write_movies(listing, movies)
    tables.write_rows(differences, compare.COLUMNS, compare.comparisons(movies))
