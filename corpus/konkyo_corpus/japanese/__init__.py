"""All that konkyo knows of Japanese: its words, clauses, claims, tokens and closing marks."""
