"""Search over word sequences, independent of any model."""
