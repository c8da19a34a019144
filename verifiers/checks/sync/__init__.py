"""Rules on what orders pipes, cores and ranks."""
