"""Labelled records, into and out of the project."""
