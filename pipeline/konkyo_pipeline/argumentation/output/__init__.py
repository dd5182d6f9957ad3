"""Parsed text as files, a page and a plot."""
