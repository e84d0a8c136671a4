"""Measures speed and memory, beside OpenNMT-py."""
