"""BLEU, cBLEU, ROUGE and significance. No TensorFlow."""
