"""The `celltrail` command."""

import gc
import sys

from celltrail.core.errors import InputError
from celltrail.project.process import set_up


def main(argv: list[str] | None = None) -> int:
    set_up()  # before numpy is imported
    try:
        from celltrail.cli.arguments import parser
        from celltrail.cli.commands import command

        return 0 if command(parser().parse_args(argv)) else 1
    except (InputError, OSError) as error:
        print(f"celltrail: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("celltrail: stopped. The same command goes on from here.", file=sys.stderr)
        return 130
    finally:
        gc.freeze()  # or the process would search all that it has loaded before it ends
