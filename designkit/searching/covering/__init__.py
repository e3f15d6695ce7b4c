"""The orbit search for designs with many rows: orbits of rows under a group of the columns."""
