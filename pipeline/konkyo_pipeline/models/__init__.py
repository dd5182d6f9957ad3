"""The encoder, the two filters and the entailment model: how they are trained, stored and run.

`load` is the way in for inference. On a CPU it imports neither torch nor transformers.
"""
