rule tile:
    """Step 4: plan the tiles of each region."""
    input:
        frames=rules.preprocess.output.frames,
    output:
        regions=directory(WORK / "tile.zarr"),
    log:
        LOGS / "tile.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=200,
        runtime=5,
    params:
        section=section("tile"),
        code=version("stages.tile", "store"),
    script:
        "../scripts/tile.py"
