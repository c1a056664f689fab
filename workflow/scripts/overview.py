from celltrail.project.jobs import job

with job(snakemake) as params:
    from celltrail.report.overview import write

    write(snakemake.output.page, params.movies, list(snakemake.input.figures), params.faults)
