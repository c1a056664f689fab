from celltrail.project.jobs import job, open_measured, publishing

with job(snakemake) as task, publishing(task) as out:
    from celltrail.exports import tables

    measured, _ = open_measured(snakemake, task, out)
    for name, table in measured.tables().items():
        tables.write(out / f"{name}.csv", table)
