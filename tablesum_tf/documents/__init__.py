"""The document family: trees, parsers, the pointer-generator network and lead-3."""
