"""From recordings to images: tracks, sectors, scenes and their indicators."""
