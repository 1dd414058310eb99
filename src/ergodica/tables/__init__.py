"""Named columns and their clock, whether from a reader or a data frame."""
