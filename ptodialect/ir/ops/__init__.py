"""The ops of the tile level, one family a file."""
