"""Finds the values in the training texts that are computed from cells."""
