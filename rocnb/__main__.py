import sys

from rocnb.cli import main

sys.exit(main())
