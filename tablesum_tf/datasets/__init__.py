"""Public corpora: their schemas, files and TFDS builders."""
