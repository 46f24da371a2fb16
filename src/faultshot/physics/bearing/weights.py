"""The weights of the bearing score. `benchmarks/bearing_score.py --write` makes this file."""

WEIGHTS = {
    "base": -1.38,
    "depth": 4.85,
    "clarity": 0.4,
    "lead": 0.78,
    "noise": 10.18,
    "ringing": 1.72,
    "level": 0.22,
    "fit": 0.71,
    "odd rate": -4.61,
    "motor": -3.72,
    "mains": -3.74,
    "beats": -2.16,
    "comb": -1.0,
    "other shaft": -3.16,
    "pounding": -1.6,
    "slow sensor": -2.29,
    "no speed": -2.08,
}
