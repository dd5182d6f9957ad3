"""The parser and the tagger, from word vectors to a tree."""
