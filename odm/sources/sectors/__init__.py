"""Sectors from GeoJSON, or as a user types them."""
