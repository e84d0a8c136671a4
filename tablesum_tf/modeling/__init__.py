"""What tables and documents share: preprocessor, network, summarizer and model folder."""
