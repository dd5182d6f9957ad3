"""The argumentation structure parser of Kuribayashi et al. (2019), with a component tagger."""
