rule lineage:
    """Steps 10 to 13, with the user's corrections."""
    input:
        trained_model,
        frames=rules.preprocess.output.frames,
        candidates=rules.propagate.output.candidates,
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
        sections=section("lineage"),
        model=model,
        border=field("border", 0),
        corrections=file("corrections"),
        code=stage_version("lineage"),
    script:
        "../scripts/stage.py"
