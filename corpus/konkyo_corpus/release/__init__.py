"""A release: the labelled corpus as a folder that is fit to publish. See docs/release.md."""
