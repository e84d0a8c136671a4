"""The one alignment from a text's spans to the cells, formulas and formats that give them."""
