rule report:
    """The movie, its lineages, a verdict, and the review queue."""
    input:
        needs("report"),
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
        "../scripts/job.py"


rule figures:
    """The report's plots and trees as SVG, and a video."""
    input:
        needs("figures"),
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
        "../scripts/job.py"


rule picture:
    """One stage's output for the middle frame; made only on request."""
    input:
        needs("picture-{stage}"),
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
        "../scripts/job.py"
