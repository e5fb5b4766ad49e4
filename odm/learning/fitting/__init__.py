"""Training: from labelled scenes to a network's weights."""
