"""Simulated traffic drawn as other people's displays might, to teach the picture reader."""
