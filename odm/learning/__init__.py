"""From images to levels: the ordered loss, the networks, training and scoring."""
