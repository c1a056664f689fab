from celltrail.project.jobs import gathered, job, publishing

with job(snakemake) as task, publishing(task) as out:
    from celltrail.report.figures import write_groups

    write_groups(out / task.paths[0], gathered(task))
