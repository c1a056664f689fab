rule propagate:
    """Step 9: link through time."""
    input:
        needs("propagate"),
    output:
        candidates=directory(store_path(WORK, "propagate")),
    log:
        LOGS / "propagate.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(300, 0, 1),
        runtime=minutes,
    params:
        task=task("propagate"),
    script:
        "../scripts/job.py"
