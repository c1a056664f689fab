from celltrail.project.jobs import gathered, job, publishing

with job(snakemake) as task, publishing(task) as out:
    from celltrail.report.overview import write

    write(out / task.paths[0], gathered(task), task.faults)
