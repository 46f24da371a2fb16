"""What the user says about a machine: its bearings, gears, motor and units."""
