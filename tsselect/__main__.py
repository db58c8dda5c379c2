import sys

from tsselect.cli.main import main

sys.exit(main())
