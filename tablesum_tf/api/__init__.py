"""The public functions. Each checks its arguments, and leaves the work to the packages below."""
