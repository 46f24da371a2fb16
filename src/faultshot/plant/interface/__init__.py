"""The methods of `Plant`, by topic."""
