"""What each op does: one function per op. `executor/registry.py` says how to write one."""
