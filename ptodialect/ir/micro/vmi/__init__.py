"""The virtual vector ops, `pto.vmi.*`."""
