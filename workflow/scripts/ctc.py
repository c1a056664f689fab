from celltrail.project.jobs import job, publishing

with job(snakemake) as task:
    from celltrail.core.lineage import Lineage
    from celltrail.exports import ctc
    from celltrail.io import store

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with publishing(task) as out:
        ctc.write(out / "ctc", lineage, snakemake.threads)
