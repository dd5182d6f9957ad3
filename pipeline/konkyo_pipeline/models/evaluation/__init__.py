"""Predictions and scores on rows that the user chooses."""
