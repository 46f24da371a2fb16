"""The experiments of the WCBDC paper: the comparison with its rivals, and the ablation."""
