"""The commands: flags in, typed options out. Nothing below this package reads a flag."""
