rule stamp:
    """A file named for all that a movie's results depend on. Snakemake notices a changed setting
    only where it made the intermediates and they still exist; this notices it everywhere."""
    output:
        stamp=project.results / ".recipes" / "{movie}" / "{recipe}",
    log:
        LOGS / "stamp-{recipe}.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=100,
        runtime=5,
    script:
        "../scripts/stamp.py"


rule ctc:
    """The challenge's format."""
    input:
        recipe,
        lineage=rules.lineage.output.lineage,
    output:
        folder=directory(RESULT / "ctc"),
    log:
        LOGS / "ctc.log",
    conda:
        ENV
    threads: lambda wildcards: 2 if len(project.movies) == 1 else 1
    resources:
        mem_mb=memory(300, 20, 1),
        runtime=minutes,
    params:
        code=version("exports.ctc"),
    script:
        "../scripts/ctc.py"


rule tables:
    """A row for each cell, and for each track."""
    input:
        recipe,
        lineage=rules.lineage.output.lineage,
    output:
        cells=RESULT / "cells.csv",
        tracks=report(
            RESULT / "tracks.csv",
            caption="../report/tracks.rst",
            category="Movies",
            subcategory="{movie}",
        ),
    log:
        LOGS / "tables.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 40, 2),
        runtime=minutes,
    params:
        source=source,
        units=units,
        code=version("measure.tables", "exports.tables"),
    script:
        "../scripts/tables.py"


rule ome_zarr:
    """The image and its labels."""
    input:
        recipe,
        lineage=rules.lineage.output.lineage,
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
        source=source,
        units=units,
        code=version("exports.ome_zarr"),
    script:
        "../scripts/ome_zarr.py"


rule geff:
    """The lineage as a graph."""
    input:
        recipe,
        lineage=rules.lineage.output.lineage,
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
        source=source,
        units=units,
        image="movie.ome.zarr" if "ome_zarr" in project.config["outputs"] else None,
        code=version("exports.geff"),
    script:
        "../scripts/geff.py"


rule trackmate:
    """For Fiji."""
    input:
        recipe,
        lineage=rules.lineage.output.lineage,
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
        source=source,
        units=units,
        code=version("exports.trackmate"),
    script:
        "../scripts/trackmate.py"


rule pool:
    """All movies' tracks in one table."""
    input:
        tables=for_readable(rules.tables.output.tracks),
    output:
        table=report(
            project.results / "tracks.csv", caption="../report/tracks.rst", category="All movies"
        ),
    log:
        project.work / "pool.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=200,
        runtime=10,
    params:
        movies=project.captions(),
        code=version("exports.tables"),
    script:
        "../scripts/pool.py"
