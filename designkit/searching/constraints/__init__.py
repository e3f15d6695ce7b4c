"""A condition as a list of constraints, each on a few columns, that some rows must serve."""
