"""The device that lowered code runs on: memories, cores and their scheduler."""
