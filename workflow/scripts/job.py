import os
from contextlib import suppress

from celltrail.project.process import set_up

set_up()
status = 1
with suppress(KeyboardInterrupt):
    from celltrail.project.perform import perform

    status = int(not perform(snakemake.params.task, snakemake.threads))
os._exit(status)  # unloading the libraries would take longer than some jobs
