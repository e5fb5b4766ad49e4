"""Bringing data in, from files and live feeds, and taking it out again."""
