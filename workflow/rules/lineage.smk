rule lineage:
    """Steps 10 to 13, with the user's corrections."""
    input:
        frames=rules.preprocess.output.frames,
        candidates=rules.propagate.output.candidates,
    output:
        lineage=directory(WORK / "lineage.zarr"),
    log:
        LOGS / "lineage.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 10, 2),
        runtime=minutes,
    params:
        section=section("lineage"),
        border=field("border", 0),
        given=lambda wildcards: "masks" in movie(wildcards).fields,
        corrections=file("corrections"),
        code=version("stages.lineage", "store"),
    script:
        "../scripts/lineage.py"
