rule ctc:
    """The challenge's format."""
    input:
        needs("ctc"),
    output:
        folder=directory(RESULT / "ctc"),
    log:
        LOGS / "ctc.log",
    conda:
        ENV
    threads: spare_threads
    resources:
        mem_mb=memory(300, 20, 1),
        runtime=minutes,
    params:
        task=task("ctc"),
    script:
        "../scripts/job.py"


rule tables:
    """A row for each cell, and for each track."""
    input:
        needs("tables"),
    output:
        cells=RESULT / "cells.csv",
        tracks=report(
            RESULT / "tracks.csv",
            caption="../report/tracks.rst",
            category="Movies",
            subcategory="{movie}",
        ),
        others=[RESULT / "msd.csv", RESULT / "frames.csv"],
    log:
        LOGS / "tables.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 0, 2),
        runtime=minutes,
    params:
        task=task("tables"),
    script:
        "../scripts/job.py"


rule ome_zarr:
    """The image and its labels."""
    input:
        needs("ome_zarr"),
    output:
        store=directory(RESULT / "movie.ome.zarr"),
    log:
        LOGS / "ome_zarr.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 60, 1),
        runtime=minutes,
    params:
        task=task("ome_zarr"),
    script:
        "../scripts/job.py"


rule geff:
    """The lineage as a graph."""
    input:
        needs("geff"),
    output:
        store=directory(RESULT / "tracks.geff"),
    log:
        LOGS / "geff.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 0, 1),
        runtime=minutes,
    params:
        task=task("geff"),
    script:
        "../scripts/job.py"


rule trackmate:
    """For Fiji."""
    input:
        needs("trackmate"),
    output:
        xml=RESULT / "trackmate.xml",
    log:
        LOGS / "trackmate.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 20, 1),
        runtime=minutes,
    params:
        task=task("trackmate"),
    script:
        "../scripts/job.py"
