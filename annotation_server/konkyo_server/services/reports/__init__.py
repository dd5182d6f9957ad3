"""The statistics of a campaign, its workers and its checks."""
