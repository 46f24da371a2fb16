"""Choose the default method's constants with one rig left out, and evaluate on that rig.

    python benchmarks/left_out_rigs.py phm2009/manifest.csv hit/manifest.csv cwru/manifest.csv

Each manifest needs a speed, and every label at several conditions. The views' weights are fitted,
and each constant of the head is chosen from three values. The last lines give the choice on all
rigs. Five rigs take about a quarter of an hour.
"""

import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import faultshot
from faultshot.methods.spectral import WEIGHTS
from faultshot.model.judgement import CONFIDENT, by_views
from faultshot.model.support import SupportSet

DECAY = 0.002
"""The penalty on the squared weights."""
WINDOWS = 4
"""Of each recording. Each window is tested by itself."""
CANDIDATES = {
    "space.RIDGE": (0.01, 0.03, 0.1),
    "space.BETWEEN": (0.1, 0.3, 1),
    "space.COMMON": (10, 100, 1000),
    "space.WIENER": (0.1, 0.4, 1.5),
    "space.NEAREST_SHARE": (0.25, 0.5, 0.75),
    "view_weights.LEVEL_PRIOR": (0.15, 0.5, 1.5),
    "head.TRIED_SHARPNESS": (1.3, 1.6, 2),
    "head.TRIED_CAUTION": (0.5, 0.75, 0.99),
    "novelty.UNTRIED_SHARE": (0.15, 0.22, 0.3),
    "novelty.TRIED_SHARES": ((0.2, 0.7), (0.3, 0.76), (0.6, 0.85)),
    "novelty.DEVIATIONS": (3, 4, 5),
}
"""The constants, by their module in `faultshot.model`."""
WRONG_COST = CONFIDENT / (1 - CONFIDENT)
"""A wrong verdict undoes this many right ones, which is what the least probability implies."""


class Rig:
    """The embedded recordings of one manifest."""

    def __init__(self, manifest):
        model = faultshot.train(manifest)
        self.manifest, self.frontend = manifest, model.support.frontend
        self.examples = [
            replace(e, embedded=e.embedded.thinned(WINDOWS, 0)) for e in model.support.examples
        ]
        self.conditions = sorted({example.condition for example in self.examples})
        self.labels = model.support.labels

    def one_labelled(self):
        """With each condition labelled in turn: the support set, and the examples to test."""
        for condition in self.conditions:
            known = [e for e in self.examples if e.condition == condition]
            yield SupportSet(self.frontend, known, ()), [e for e in self.examples if e not in known]

    def one_unseen(self):
        """The same with each label unseen in turn, and all conditions but one labelled."""
        for turn, label in enumerate(self.labels):
            condition = self.conditions[turn % len(self.conditions)]
            tests = [e for e in self.examples if e.condition == condition]
            known = [e for e in self.examples if e not in tests and e.label != label]
            yield SupportSet(self.frontend, known, ()), tests


def placed(support, test):
    """The head that serves an example, and the points of the example's windows."""
    scope, views = support.look(test.embedded)
    head = support.fitted(scope).head
    return head, head.place(views)


def similarities(rig):
    """With one condition labelled: (windows, labels, views) of the others, and the truth."""
    found, truth = [], []
    for support, tests in rig.one_labelled():
        for test in tests:
            head, points = placed(support, test)
            each = 1 - head.distances(points)
            found.append(each.reshape(*each.shape[:2], len(rig.frontend.channels), -1).mean(axis=2))
            truth += [support.labels.index(test.label)] * len(each)
    names = [name.rpartition(" ")[0] for name in head.spaces][: len(WEIGHTS)]
    return np.concatenate(found)[..., [names.index(name) for name in WEIGHTS]], np.array(truth)


def verdicts(folds):
    """For each tested window, by the head alone: whether its label is enrolled, and its worth."""
    enrolled, worth = [], []
    for support, tests in folds:
        for test in tests:
            head, points = placed(support, test)
            far = support.conditions.is_far(test.rpm, np.ones(len(support.examples), bool))
            for window in zip(*points, strict=True):
                scores = head.score([point[None] for point in window], far=far)
                said = by_views(scores, support).status == "diagnosed"
                enrolled.append(test.label in support.labels)
                worth.append(
                    said * (1 if support.labels[scores.best] == test.label else -WRONG_COST)
                )
    return np.array(enrolled), np.array(worth)


def merit(rig):
    """The mean worth of a window with one condition labelled, and with all but one."""
    return np.mean([verdicts(folds)[1].mean() for folds in (rig.one_labelled(), rig.one_unseen())])


def with_constants(constants):
    stack = ExitStack()
    for name, value in constants.items():
        stack.enter_context(patch(f"faultshot.model.{name}", value))
    return stack


def merits(rigs):
    """For each constant, (candidates, rigs) with the other constants as they are."""
    usual, table = [merit(rig) for rig in rigs], {}
    for name, candidates in CANDIDATES.items():
        rows = []
        for value in candidates:
            is_usual = value == resolve_name(f"faultshot.model.{name}")
            with with_constants({name: value}):
                rows.append(usual if is_usual else [merit(rig) for rig in rigs])
            print(name, value, np.round(100 * np.array(rows[-1]), 1), file=sys.stderr)
        table[name] = np.array(rows)
    return table


def choose(table, used):
    """Each constant's best candidate on the rigs that are `used`."""
    return {
        name: CANDIDATES[name][own[:, used].sum(axis=1).argmax()] for name, own in table.items()
    }


def fit(rigs):
    """A softmax regression with a temperature for each rig. The weights keep their sum."""

    def loss(values):
        weights, temperatures = np.split(values, [len(WEIGHTS)])
        total = DECAY * weights @ weights + 0.05 * temperatures @ temperatures
        for (each, truth), temperature in zip(rigs, temperatures, strict=True):
            chances = log_softmax(each @ weights * np.exp(temperature), axis=1)
            total -= chances[np.arange(len(truth)), truth].mean()
        return total

    bounds = [(0.1, None)] * len(WEIGHTS) + [(None, None)] * len(rigs)
    start = np.append(np.ones(len(WEIGHTS)), np.zeros(len(rigs)))
    weights = minimize(loss, start, bounds=bounds).x[: len(WEIGHTS)]
    return dict(zip(WEIGHTS, weights * sum(WEIGHTS.values()) / weights.sum(), strict=True))


def report(rig):
    """Two rows of what `evaluate` finds, and the share of an unseen label that gets no verdict."""
    enrolled, worth = verdicts(rig.one_unseen())
    for labelled, one in (("all but one", False), ("one", True)):
        found = faultshot.evaluate(rig.manifest, split="condition", train_on_one=one, jobs=1)
        scores = found.results[0].scores
        shares = [scores[name].value for name in ("accuracy", "right", "wrong", "withheld")]
        shares += [] if one else [np.mean(worth[~enrolled] == 0)]
        row = "".join(f"{100 * share:9.1f}" for share in shares)
        print(f"{Path(rig.manifest).parent.name:10} {labelled:11}{row}", flush=True)


def main(manifests):
    rigs = [Rig(manifest) for manifest in manifests]
    found, table = [similarities(rig) for rig in rigs], merits(rigs)
    print("rig        labelled    accuracy    right    wrong withheld   unseen")
    for rig in rigs:
        others = [number for number, other in enumerate(rigs) if other is not rig]
        weights = fit([found[number] for number in others])
        with patch.dict(WEIGHTS, weights), with_constants(choose(table, others)):
            report(rig)
    print({name: round(float(own), 1) for name, own in fit(found).items()})
    print(choose(table, slice(None)))


if __name__ == "__main__":
    main(sys.argv[1:])
