"""Sectors from files of features or of blocks, or as a user types them."""
