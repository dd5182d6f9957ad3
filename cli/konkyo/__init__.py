"""konkyo turns Japanese reviews into an entailment corpus with rationales."""
