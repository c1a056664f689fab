"""Training data: from labelled movies, stills and the simulator to batches."""
