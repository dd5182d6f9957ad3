"""The encoder, the two filters and the entailment model: how they are trained, stored and run.

`load` is the way in for inference. On a CPU it imports neither torch nor transformers.
"""

import os

# torch's threads spin while they wait, which makes training five times slower when other work
# shares the cores. OpenMP reads this once, as torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
