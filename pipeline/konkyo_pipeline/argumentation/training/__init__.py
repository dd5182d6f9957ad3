"""Trains the parser, once or over folds and seeds."""
