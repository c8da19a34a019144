"""The bytes behind tiles, views and pointers."""
