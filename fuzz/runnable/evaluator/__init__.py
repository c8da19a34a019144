"""An element-by-element evaluator in plain Python, after pto-isa's ISA manual and apart from the executor."""
