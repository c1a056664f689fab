rule check:
    """Fails, before any long work, with the reason why a movie cannot be read."""
    output:
        WORK / "readable",
    log:
        LOGS / "check.log",
    priority: 100
    retries: 0
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=200,
        runtime=5,
    params:
        task=task("check"),
    script:
        "../scripts/job.py"


rule preprocess:
    """Steps 2 to 4: read, normalise, denoise and resample."""
    input:
        needs("preprocess"),
    output:
        frames=directory(store_path(WORK, "preprocess")),
    log:
        LOGS / "preprocess.log",
    conda:
        ENV
    threads: spare_threads
    resources:
        mem_mb=memory(700, 150),
        runtime=minutes,
    params:
        task=task("preprocess"),
    script:
        "../scripts/job.py"
