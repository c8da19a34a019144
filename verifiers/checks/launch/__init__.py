"""Rules on launches, and on what may run where."""
