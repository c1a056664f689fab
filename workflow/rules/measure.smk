rule measure:
    """Shapes, intensities and motion."""
    input:
        needs("measure"),
    output:
        measured=directory(store_path(WORK, "measure")),
    log:
        LOGS / "measure.log",
    conda:
        ENV
    threads: lambda wildcards: 2 if len(project.movies) == 1 else 1
    resources:
        mem_mb=memory(500, 40, 2),
        runtime=minutes,
    params:
        task=task("measure"),
    script:
        "../scripts/job.py"
