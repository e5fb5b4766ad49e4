"""Watching a centre: the Overview, hotspots, the outlook and the shift report."""
