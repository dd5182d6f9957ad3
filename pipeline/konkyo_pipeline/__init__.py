"""How candidates are made: reading, filters, analysis, models and pairing."""
