from celltrail.project.jobs import job

with job(snakemake) as params:
    from celltrail.core.errors import InputError

    raise InputError(params.fault)
