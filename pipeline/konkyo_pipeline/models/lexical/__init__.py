"""Linear models of words and characters, which answer most rows without the encoder."""
