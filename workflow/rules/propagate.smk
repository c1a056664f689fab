rule propagate:
    """Step 9: link through time."""
    input:
        frames=rules.preprocess.output.frames,
        blocks=lambda wildcards: stores("merge", wildcards),
    output:
        candidates=directory(WORK / "propagate.zarr"),
    log:
        LOGS / "propagate.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(300, 0, 1),
        runtime=minutes,
    params:
        section=section("propagate"),
        code=version("stages.propagate", "store"),
    script:
        "../scripts/propagate.py"
