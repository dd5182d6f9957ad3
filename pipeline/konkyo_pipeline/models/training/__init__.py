"""From labelled rows to a stored model."""
