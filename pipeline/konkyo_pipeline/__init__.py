"""How candidates are made: reading, filters, analysis, models and pairing."""

import os

# torch's threads spin while they wait, which makes training five times slower when other work
# shares the cores. OpenMP reads this once, as torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
