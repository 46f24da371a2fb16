"""Fit the weights of the bearing score, and test them on each rig with that rig left out.

python benchmarks/bearing_score.py MANIFEST... [--healthy LABEL ...] [--write]

A manifest needs `fault` (outer, inner, or any word that is no part for healthy bearings) and `rpm`,
and at best the fault orders. `--healthy` names the healthy labels of one that has no `fault`.
`--write` replaces the shipped weights.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from bearing_examples import NEIGHBOURS, examples_of, random_orders, with_bearing
from scipy.optimize import minimize
from scipy.special import expit

from faultshot.diagnosis.rules import decide
from faultshot.findings import PARTS
from faultshot.physics.bearing import detect, weights
from faultshot.physics.bearing.score import SIGNS, find_candidates
from faultshot.physics.bearing.thresholds import THRESHOLDS

TERMS = ("base", *SIGNS)
DAMAGED_SHARE = 0.25
"""The share of damaged bearings that the probabilities are calibrated for."""
AS_RECORDED = 4
"""A healthy reading with nothing added counts this many times: it is the usual case in a plant."""
SMALLEST_RIG = 150
"""Rigs count alike, unless one has fewer cases than this."""
SHRINK, SHARPNESS = 1e-4, 3


@dataclass(frozen=True)
class Case:
    """One reading under one description. It is as suspect as the best of its families."""

    rig: str
    damaged: bool
    count: float
    measures: np.ndarray
    """(families, terms). Of a damaged bearing, only the family at the rate of its strikes."""


def true_rate(example):
    """The rate of a damaged race's strikes in the untouched recording. None if it shows none."""
    candidates = find_candidates(example.original, example.original.speed)
    right = [part.fault == example.fault for part in candidates.parts]
    near = candidates.fits[:, right].sum(axis=1) > 1 if right else candidates.orders > 2.5
    families = candidates.families
    near &= ~candidates.on_shaft & (families.clarities.max(axis=1) > 2)
    near &= families.depths.max(axis=1) > 0
    return families.hz[np.argmax(candidates.depth * near)] if near.any() else None


def at_other_order(summary, random):
    """The reading and its speed, as if the same strikes had another order. The rigs have few."""
    factor, orders = np.exp(random.uniform(-0.6, 0.25)), summary.description.orders
    speed = replace(summary.speed, rpm=factor * summary.speed.rpm, stated=None)
    return with_bearing(summary, orders and orders.times(1 / factor)), speed


def cases_of(example, random):
    if example.original is None:
        return
    summary, damaged = example.summary, example.fault != "healthy"
    rate = true_rate(example) if damaged else None
    if damaged and rate is None:
        return
    described = [with_bearing(summary, None)]
    if summary.description.bearings:
        described.append(summary)
    while not damaged and len(described) < 3:
        described.append(with_bearing(summary, random_orders(random)))
    if damaged and random.random() < THRESHOLDS.misfit:
        described.append(with_bearing(summary, random_orders(random)))
    views = [(one, one.speed) for one in described if not one.speed.rival]
    if damaged and views:
        views.append(at_other_order(views[random.integers(len(views))][0], random))
    if random.random() < 0.3:
        views.append((summary, None))
    for view, speed in views:
        candidates = find_candidates(view, speed)
        families, keep = candidates.families, ~candidates.on_shaft & ~candidates.is_overtone
        if damaged:
            keep &= np.abs(families.hz - rate) < 0.006 * rate + families.error
        measures = {"base": 1} | candidates.measures
        table = np.column_stack([measures.get(term, 0) * np.ones(len(keep)) for term in TERMS])
        count = AS_RECORDED if example.condition == "as recorded" and not damaged else 1
        if example.condition == "another machine":
            count /= NEIGHBOURS
        if view.description.bearings and not damaged:
            count /= 2  # Two such views stand for one reading.
        yield Case(example.rig, damaged, count, table[keep])


def fit(cases):
    """Logistic regression on each case's best family, with the sign of each weight fixed."""
    table = pd.DataFrame(map(vars, cases))
    rigs = table.groupby(["rig", "damaged"])["count"].transform("sum")
    share = table["count"] / np.maximum(rigs, SMALLEST_RIG)
    share /= share.groupby(table.damaged).transform("sum")
    share *= np.where(table.damaged, DAMAGED_SHARE, 1 - DAMAGED_SHARE)
    sizes = table.measures.map(len).to_numpy()
    share, damaged = share.to_numpy()[sizes > 0], table.damaged.to_numpy()[sizes > 0]
    measures, sizes = np.concatenate(table.measures.tolist()), sizes[sizes > 0]
    starts, shrink = np.cumsum(sizes) - sizes, SHRINK * (np.array(TERMS) != "base")

    def loss(values):
        scores = measures @ values
        best = np.maximum.reduceat(scores, starts)
        odds = np.exp(SHARPNESS * (scores - best.repeat(sizes)))
        total = np.add.reduceat(odds, starts)
        score = best + np.log(total) / SHARPNESS
        cost = share @ (np.logaddexp(0, score) - damaged * score) + shrink @ values**2 / 2
        slopes = (share * (expit(score) - damaged) / total).repeat(sizes) * odds
        return cost, slopes @ measures + shrink * values

    bounds = [(None, None)] + [(0, None) if sign > 0 else (None, 0) for sign in SIGNS.values()]
    values = minimize(loss, np.zeros(len(TERMS)), jac=True, bounds=bounds).x
    return dict(zip(TERMS, values.round(2).tolist(), strict=True))


def outcome(example, fitted):
    """What the whole detector says with these weights."""
    detection = detect(example.summary, replace(THRESHOLDS, weights=fitted))
    found = [one for one in detection.indications if one.fault in (*PARTS, "bearing")]
    confirmed = {one.fault for one in found if one.confirmed}
    row = {"rig": example.rig, "condition": example.condition}
    probabilities = decide("", detection).probabilities
    damage = sum(probabilities.get(fault, 0) for fault in (*PARTS, "bearing"))
    row |= {"probability": damage, "damaged": example.fault != "healthy"}
    row["wrong part"] = bool(confirmed - {example.fault, "bearing"})
    if example.fault == "healthy":
        return row | {"healthy suspected": bool(found), "healthy confirmed": bool(confirmed)}
    if example.summary.description.bearings:
        row["race named"] = example.fault in confirmed
    cleared = detection.clears_bearing and not detection.indications
    return row | {"race suspected": bool(found), "race cleared": cleared}


def report(title, rows):
    table = pd.DataFrame(rows)
    figures = table.drop(columns=["probability", "damaged"]).set_index(["condition", "rig"])
    means = figures.astype(float).groupby(["condition", "rig"]).mean().groupby("condition").mean()
    print(f"\n{title}, in percent, as means over the rigs\n{(100 * means).round(1).to_string()}")
    share = np.where(table.damaged, DAMAGED_SHARE, 1 - DAMAGED_SHARE)
    table["share"] = share / table.groupby("damaged").rig.transform("size")
    stated = pd.cut(table.probability, [0, 0.05, 0.15, 0.4, 0.75, 0.95, 1], include_lowest=True)
    for step, part in table.groupby(stated, observed=True):
        said, true = (np.average(part[c], weights=part.share) for c in ("probability", "damaged"))
        print(f"probability in {step}: {len(part)} readings, mean {said:.2f}, damaged {true:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--healthy", nargs="*", default=[])
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    examples = list(examples_of(options.manifests, options.healthy))
    random = np.random.default_rng(0)
    cases = [case for example in examples for case in cases_of(example, random)]
    fitted = fit(cases)
    rigs = dict.fromkeys(example.rig for example in examples)
    left_out = {rig: fit([case for case in cases if case.rig != rig]) for rig in rigs}
    print(pd.DataFrame({"all": fitted} | left_out).to_string())
    report("Fitted on all rigs", [outcome(one, fitted) for one in examples])
    report("With the rig left out", [outcome(one, left_out[one.rig]) for one in examples])
    if options.write:
        write(fitted)


def write(fitted):
    rows = "".join(f'    "{term}": {weight + 0.0},\n' for term, weight in fitted.items())
    Path(weights.__file__).write_text(f'"""{weights.__doc__}"""\n\nWEIGHTS = {{\n{rows}}}\n')


if __name__ == "__main__":
    main()
