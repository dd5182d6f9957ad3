"""Gathers the reviews' sentences under the statements that they entail."""
