rule pool:
    """All movies' tracks, a row for each movie, and the differences between groups."""
    input:
        needs("pool"),
    output:
        [
            report(path, caption="../report/tracks.rst", category="All movies")
            for path in project.pooled["pool"]
        ],
    log:
        project.work / "pool.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=300,
        runtime=10,
    params:
        task=task("pool"),
    script:
        "../scripts/job.py"


rule pooled_cells:
    """All movies' cells."""
    input:
        needs("pooled_cells"),
    output:
        project.pooled["pooled_cells"],
    log:
        project.work / "pooled_cells.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=800,
        runtime=10,
    params:
        task=task("pooled_cells"),
    script:
        "../scripts/job.py"


rule overview:
    """All movies side by side, by group."""
    input:
        needs("overview"),
    output:
        report(
            project.pooled["overview"][0], caption="../report/overview.rst", category="All movies"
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
        "../scripts/job.py"


rule group_figures:
    """The overview's plots as files."""
    input:
        needs("group_figures"),
    output:
        directory(project.pooled["group_figures"][0]),
    log:
        project.work / "group_figures.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    params:
        task=task("group_figures"),
    script:
        "../scripts/job.py"
