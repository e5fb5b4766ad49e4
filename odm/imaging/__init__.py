"""From a scene to the image that a network reads, and pictures for people."""
