"""Reproductions of the papers. They run from a checkout and are not installed."""
