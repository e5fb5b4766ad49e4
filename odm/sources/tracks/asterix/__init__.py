"""ASTERIX: its records, the tracks of category 062, and the captures that hold them."""
