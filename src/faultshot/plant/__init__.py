"""A plant: its machines, their readings, and what is learned from their history."""
