"""The enums below the tile level."""
