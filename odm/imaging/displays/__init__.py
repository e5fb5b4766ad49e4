"""Simulated traffic drawn as other people's displays might, for the picture reader to learn from."""
