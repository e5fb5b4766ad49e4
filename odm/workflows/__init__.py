"""What a user does. The pages and the command line both call these."""
