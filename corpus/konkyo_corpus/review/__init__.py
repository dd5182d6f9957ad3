"""The order in which an author should read items: by the chance that the majority is wrong."""
