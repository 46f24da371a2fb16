"""Fault orders of bearings and gears, and the evidence for each in a signal."""
