"""Keras builds, trains and converts it, and ONNX Runtime serves it."""
