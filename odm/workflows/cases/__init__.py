"""Cases: stretches that somebody has marked for review, and their export."""
