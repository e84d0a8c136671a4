"""Heatmaps for TensorBoard and for image files."""
