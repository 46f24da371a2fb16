"""The weights of the bearing score. `benchmarks/bearing_score.py --write` makes this file."""

WEIGHTS = {
    "base": -1.65,
    "depth": 5.15,
    "clarity": 0.48,
    "lead": 0.43,
    "noise": 10.5,
    "level": 0.07,
    "fit": 0.67,
    "odd rate": -4.94,
    "motor": -3.89,
    "mains": -3.96,
    "beats": -2.36,
    "comb": -1.59,
    "other shaft": -3.82,
    "pounding": -1.39,
    "slow sensor": -2.67,
    "no speed": -2.14,
}
