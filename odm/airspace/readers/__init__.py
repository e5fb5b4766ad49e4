"""Reading users' files: recordings, sectors, votes and image sequences."""
