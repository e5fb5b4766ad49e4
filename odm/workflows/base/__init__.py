"""What every workflow needs: who is calling, sectors, models and background jobs."""
