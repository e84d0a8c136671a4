"""The model.fit loop with its batches, schedule, validation and checkpoints."""
