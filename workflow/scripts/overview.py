from celltrail.project.jobs import job, publishing

with job(snakemake) as task:
    from celltrail.report.overview import write

    with publishing(task) as out:
        write(out / task.file, task.movies, task.faults)
