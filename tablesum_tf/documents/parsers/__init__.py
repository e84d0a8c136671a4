"""Constituency parsers behind one interface, and the job that parses a corpus."""
