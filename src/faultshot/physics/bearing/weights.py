"""The weights of the bearing score. `benchmarks/bearing_score.py --write` makes this file."""

WEIGHTS = {
    "base": -1.81,
    "depth": 4.89,
    "clarity": 0.46,
    "lead": 0.86,
    "noise": 10.55,
    "level": 0.26,
    "fit": 0.69,
    "odd rate": -4.76,
    "motor": -3.75,
    "mains": -3.87,
    "beats": -2.06,
    "comb": -1.14,
    "other shaft": -3.45,
    "pounding": -1.62,
    "slow sensor": -2.43,
    "no speed": -2.08,
}
