"""The experiments of the ADPCW-ELCNN paper: the comparison with its rivals, and the ablations."""
