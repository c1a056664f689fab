from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail.errors import InputError

    raise InputError(params.fault)
