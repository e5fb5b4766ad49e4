"""What is computed from levels and embeddings: hotspots, the outlook, the map and precedents."""
