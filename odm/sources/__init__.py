"""Other people's formats: recordings, live feeds, sectors, votes and image sequences."""
