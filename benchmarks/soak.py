"""The stress tests in their long form: 1,000 cells, every moment of interrupt, and much fuzz."""

import os
import subprocess
import sys
from pathlib import Path

tests = Path(__file__).parents[1] / "tests/stress"
command = [sys.executable, "-m", "pytest", tests, "--timeout=0", "--durations=0", *sys.argv[1:]]
sys.exit(subprocess.run(command, env=os.environ | {"ROCNB_STRESS": "20"}).returncode)
