"""Rules on tiles, views and their bytes."""
