rule measure:
    """Shapes, intensities and motion."""
    input:
        needs("measure"),
    output:
        measured=directory(store_path(WORK, "measure")),
    log:
        LOGS / "measure.log",
    priority: 1  # over the exports, for which nothing waits
    conda:
        ENV
    threads: spare_threads
    resources:
        mem_mb=memory(500, 40, 2),
        runtime=minutes,
    params:
        task=task("measure"),
    script:
        "../scripts/job.py"
