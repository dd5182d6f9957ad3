"""A vocabulary and a BERT from the user's own reviews (the paper's section 2.1)."""
