rule merge:
    """Step 8: join the tiles of one time block."""
    input:
        needs("merge"),
    output:
        found=directory(store_path(WORK, "merge", "{block}")),
    log:
        LOGS / "merge-{block}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(300, 30),
        runtime=minutes,
    params:
        task=task("merge"),
    script:
        "../scripts/job.py"
