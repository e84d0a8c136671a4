"""A model as a SavedModel. Its features are computed again here, in TensorFlow's own ops, so that
text goes in and text comes out. Tests hold the two equal."""
