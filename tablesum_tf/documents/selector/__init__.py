"""The selector: chooses sentences, and cuts parts of them. It needs no parser to summarise."""
