"""The stress tests are quick and seeded. ROCNB_STRESS=20 makes them twenty times as long."""

import os

EFFORT = int(os.environ.get("ROCNB_STRESS", 1))
