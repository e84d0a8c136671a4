"""The three jobs, `load`, `train` and `score`. The commands are thin over them."""
