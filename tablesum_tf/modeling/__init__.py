"""What every model family shares: the network contract and the model folder."""
