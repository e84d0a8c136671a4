"""Tokens, sentences and vocabularies. No TensorFlow."""
