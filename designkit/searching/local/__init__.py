"""Local search on the true property: flip the cell that helps the broken constraints most."""
