"""Facts about a module, for verifiers, passes, printers and the executor alike."""
