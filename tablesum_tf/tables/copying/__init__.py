"""What a model learns of the texts before training: cell formats, and thresholds."""
