import sys

from celltrail.cli import main

sys.exit(main())
