"""Campaigns, ballots and the consensus of their votes."""
