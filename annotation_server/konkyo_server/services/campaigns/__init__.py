"""Campaigns, with their items, checks, rules and texts."""
