rule demo:
    """Simulate the movie that is tracked when the config lists none."""
    input:
        needs("demo"),
    output:
        folder=directory(project.work / SIMULATED),
    log:
        project.work / "demo" / "logs" / "demo.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=600,
        runtime=10,
    params:
        task=task("demo"),
    script:
        "../scripts/job.py"
