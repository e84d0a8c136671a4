"""Files to plain values. No TensorFlow."""
