"""The table family: schema, attribute encodings, network and lookup baseline."""
