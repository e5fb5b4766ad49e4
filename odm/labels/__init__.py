"""From votes to labels, and which scene to ask about next."""
