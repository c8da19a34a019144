"""The ops below the tile level, one family a file."""
