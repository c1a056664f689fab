from celltrail.project.jobs import gathered, job, publishing

with job(snakemake) as task, publishing(task) as out:
    from celltrail.exports import pooled

    pooled.write_cells(out / task.paths[0], gathered(task))
