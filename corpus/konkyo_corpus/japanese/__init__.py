"""All that konkyo knows of Japanese: its dictionary, word classes, tokens and closing marks."""
