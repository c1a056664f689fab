rule second_look:
    """Outline a few parts again in another way, to see whether they come out the same."""
    input:
        needs("second_look"),
    output:
        look=directory(store_path(WORK, "second_look")),
    log:
        LOGS / "second_look.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(1000, 40),
        runtime=minutes,
    params:
        task=task("second_look"),
    script:
        "../scripts/job.py"


rule summary:
    """The verdict, its reasons, and what was assumed."""
    input:
        needs("summary"),
    output:
        summary=RESULT / "summary.json",
    log:
        LOGS / "summary.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 10, 1),
        runtime=minutes,
    params:
        task=task("summary"),
    script:
        "../scripts/job.py"
