rule batch:
    """All that is due for some small movies, in processes that they share. Each movie's stages are
    cached and may fail as they would in their own jobs."""
    input:
        batch_needs,
    output:
        done=touch(BATCH),
    log:
        project.work / ".batches" / "{batch}.log",
    conda:
        ENV
    threads: 8
    resources:
        mem_mb=lambda wildcards, threads, attempt: 900 * threads * 2 ** (attempt - 1),
        runtime=lambda wildcards, attempt: int(15 + project.config["batch"] / 50) * attempt,
        gpu=batch_gpus,
    params:
        config=lambda wildcards, input: config,
    script:
        "../scripts/batch.py"
