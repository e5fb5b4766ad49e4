"""Flight plans: which of them hold, and traffic that flies otherwise than planned."""
