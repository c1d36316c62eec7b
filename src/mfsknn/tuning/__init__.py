"""Ask candidates for their votes, score them, and choose among them."""
