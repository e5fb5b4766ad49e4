"""Working out levels in advance, so that no page or command has to."""
