"""The author's reading of what the crowd said."""
