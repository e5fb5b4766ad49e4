"""Users' own image sequences, and the labels that come with them."""
