"""What the cross-op rules share. Ask for one through `Program.analysis`, which computes it once."""
