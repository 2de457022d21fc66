"""Using a model: audio blocks, windows, the graph, activations, notes."""
