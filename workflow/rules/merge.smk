rule merge:
    """Step 8: join the tiles of one time block."""
    input:
        frames=rules.preprocess.output.frames,
        regions=lambda wildcards: stores("cluster", wildcards, wildcards.block),
    output:
        found=directory(WORK / "merge" / "{block}.zarr"),
    log:
        LOGS / "merge-{block}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(300, 30),
        runtime=minutes,
    params:
        section=section("merge"),
        masks=file("masks"),
        source=source_of_masks,
        code=version("stages.merge", "store"),
    script:
        "../scripts/merge.py"
