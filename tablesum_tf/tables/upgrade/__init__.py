"""All that knows how older releases stored table models, and how those models behave."""
