"""The cross-op rules. Each module holds one family and gives `check(program)`."""
