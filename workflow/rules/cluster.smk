rule cluster:
    """Step 7: mean shift on each tile."""
    input:
        needs("cluster"),
    output:
        found=directory(store_path(WORK, "cluster", "{region}", "{block}")),
    log:
        LOGS / "cluster-{region}-{block}.log",
    priority: 1  # over second_look, which can run while `lineage` leaves a core free
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=doubling(600),
        runtime=minutes,
    params:
        task=task("cluster"),
    script:
        "../scripts/job.py"
