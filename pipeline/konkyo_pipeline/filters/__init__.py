"""The funnel from reviews to candidate sentences, and what each of its stages found."""
