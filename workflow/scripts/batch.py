import os
from contextlib import suppress

from celltrail.project.process import set_up

if __name__ == "__main__":  # and not in a worker that macOS starts anew
    set_up()
    status = 1
    with suppress(KeyboardInterrupt):
        from celltrail.project import workers
        from celltrail.project.graph import Graph
        from celltrail.project.project import Project
        from celltrail.project.tasks import Tasks

        graph = Graph(Tasks(Project(snakemake.params.config)))
        due = graph.due(graph.batch(int(snakemake.wildcards.batch)))
        with open(snakemake.log[0], "w") as log:
            log.writelines(f"{graph.log(job)}\n" for job in due)
        status = int(not workers.run(graph, due, snakemake.threads))
    os._exit(status)
