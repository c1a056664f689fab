rule report:
    """The movie, its lineages, a verdict, and the review queue."""
    input:
        due("report"),
        frames=rules.preprocess.output.frames,
        lineage=rules.lineage.output.lineage,
        measured=rules.measure.output.measured,
        summary=rules.summary.output.summary,
    output:
        page=report(
            RESULT / "report.html",
            caption="../report/movie.rst",
            category="Movies",
            subcategory="{movie}",
        ),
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


rule figures:
    """The report's plots and trees as SVG, and a video."""
    input:
        due("figures"),
        lineage=rules.lineage.output.lineage,
        measured=rules.measure.output.measured,
    output:
        folder=directory(RESULT / "figures"),
    log:
        LOGS / "figures.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory(700, 40, 2),
        runtime=minutes,
    params:
        task=task("figures"),
    script:
        "../scripts/figures.py"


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
