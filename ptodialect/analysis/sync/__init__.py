"""What orders the pipes of a core, and the cores of a launch."""
