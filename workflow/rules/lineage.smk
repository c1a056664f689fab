rule lineage:
    """Steps 10 to 13, with the user's corrections."""
    input:
        needs("lineage"),
    output:
        lineage=directory(store_path(WORK, "lineage")),
    log:
        LOGS / "lineage.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 10, 2),
        runtime=minutes,
    params:
        task=task("lineage"),
    script:
        "../scripts/job.py"
