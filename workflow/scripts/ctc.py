from celltrail.jobs import job

with job(snakemake) as params:
    from celltrail import store
    from celltrail.exports import ctc
    from celltrail.lineage import Lineage
    from celltrail.paths import atomic

    lineage = store.read_one(snakemake.input.lineage, Lineage)
    with atomic(snakemake.output.folder) as folder:
        ctc.write(folder, lineage, snakemake.threads)
