from celltrail.project.jobs import job, publishing

with job(snakemake) as task:
    from celltrail.exports import tables

    with publishing(task) as out:
        tables.pool(out / task.file, [(m["name"], m["group"], m["path"]) for m in task.movies])
