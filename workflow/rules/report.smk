rule report:
    """The movie, its lineages, a verdict, and the review queue."""
    input:
        recipe,
        frames=rules.preprocess.output.frames,
        lineage=rules.lineage.output.lineage,
        summary=rules.summary.output.summary,
    output:
        page=report(
            RESULT / "report.html",
            caption="../report/movie.rst",
            category="Movies",
            subcategory="{movie}",
        ),
        figures=WORK / "figures.json",
    log:
        LOGS / "report.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(500, 30, 2),
        runtime=minutes,
    params:
        source=source,
        units=units,
        about=lambda wildcards: project.about(wildcards.movie),
        corrections=file("corrections"),
        code=version("report.movie"),
    script:
        "../scripts/report.py"


rule overview:
    """All movies side by side, by group."""
    input:
        figures=for_readable(rules.report.output.figures),
    output:
        page=report(
            project.results / "report.html",
            caption="../report/overview.rst",
            category="All movies",
        ),
    log:
        project.work / "overview.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=400,
        runtime=10,
    params:
        movies=project.captions(),
        faults=project.faults(),
        code=version("report.overview"),
    script:
        "../scripts/overview.py"


rule picture:
    """One stage's output for the middle frame; made only on request."""
    input:
        recipe,
        frames=rules.preprocess.output.frames,
        stores=lambda wildcards: stores(wildcards.stage, wildcards),
    output:
        picture=RESULT / "stages" / "{stage}.png",
    log:
        LOGS / "picture-{stage}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(400, 60, 1),
        runtime=minutes,
    params:
        code=version("report.pictures"),
    script:
        "../scripts/picture.py"
