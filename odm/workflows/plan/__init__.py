"""Planning a shift: which sectors to open, and when."""
