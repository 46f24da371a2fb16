"""What is measured in one block of a recording: its speed, levels, spectra and envelopes."""
