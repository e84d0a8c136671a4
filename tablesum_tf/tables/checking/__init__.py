"""Finds reasons to doubt a table's summary, and keeps a blank cell out of it."""
