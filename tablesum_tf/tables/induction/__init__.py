"""Learns a template from example texts and their alignment."""
