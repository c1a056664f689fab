rule report:
    """The movie, its lineages, a verdict, and the review queue."""
    input:
        due("report"),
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
        figures=RESULT / FIGURES,
    log:
        LOGS / "report.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(500, 30, 2),
        runtime=minutes,
    params:
        task=task("report"),
    script:
        "../scripts/report.py"


rule overview:
    """All movies side by side, by group."""
    input:
        due("overview"),
        figures=for_compared(rules.report.output.figures),
    output:
        page=report(
            project.pooled["overview"],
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
        task=task("overview"),
    script:
        "../scripts/overview.py"


rule picture:
    """One stage's output for the middle frame; made only on request."""
    input:
        due("picture-{stage}"),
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
        task=task("picture-{stage}"),
    script:
        "../scripts/picture.py"
