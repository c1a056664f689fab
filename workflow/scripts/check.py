from celltrail.project.jobs import job

with job(snakemake) as task:
    from celltrail.core.errors import InputError

    raise InputError(task.fault)
