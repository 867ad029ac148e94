import sys

from rvjdk.cli import main

sys.exit(main())
