"""Keras builds, trains and converts it, and ONNX Runtime serves it."""

import os

# ONNX Runtime sends telemetry and stores a device id, unless this is set before its import.
# So it and tf2onnx, which may import it, are imported only within this package.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
