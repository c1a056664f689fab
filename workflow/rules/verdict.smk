rule second_look:
    """Outline a few parts again in another way, to see whether they come out the same."""
    input:
        due("second_look"),
        trained_model,
        frames=rules.preprocess.output.frames,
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
        "../scripts/second_look.py"


rule summary:
    """The verdict, its reasons, and what was assumed."""
    input:
        due("summary"),
        trained_model,
        frames=rules.preprocess.output.frames,
        look=rules.second_look.output.look,
        lineage=rules.lineage.output.lineage,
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
        "../scripts/summary.py"
