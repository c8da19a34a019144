"""Watching a run: its steps, and what they tell about NaNs, failures and two kernels that differ."""
