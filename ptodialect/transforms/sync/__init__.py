"""`pto-insert-sync`.

For each function, `outline` lays out the places where a flag can stand, `placement` decides the flags and
barriers with the help of `ordering`, `event_ids` numbers them, and `emission` writes them.
"""
