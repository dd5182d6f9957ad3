"""Runs stored models. On a CPU nothing here loads torch."""
