"""The orbit search for packings: columns of one weight, no two of which share many rows."""
