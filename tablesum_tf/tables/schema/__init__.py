"""The kinds of column, how a schema is inferred, and how a cell's spelling is read."""
