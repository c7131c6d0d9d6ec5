"""One process that serves speech over the protocols that existing clients use."""
