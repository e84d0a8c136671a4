"""The template model: a Liquid text that writes each table's summary."""
