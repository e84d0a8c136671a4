"""Files to plain values, and back. No TensorFlow."""
