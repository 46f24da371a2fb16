"""Fit the default method's view weights with one rig left out, and evaluate on that rig.

    python benchmarks/left_out_rigs.py phm2009/manifest.csv hit/manifest.csv cwru/manifest.csv

Each manifest needs a speed, and every label at several conditions. The last line gives the weights
that are fitted on all rigs.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

import faultshot
from faultshot.methods.spectral import WEIGHTS
from faultshot.model.support import SupportSet

DECAY = 0.002
"""The penalty on the squared weights."""


def similarities(manifest):
    """With each condition labelled in turn: (windows, labels, views) of others, and the truth."""
    model = faultshot.train(manifest)
    frontend, found, truth = model.support.frontend, [], []
    for condition in sorted({example.condition for example in model.examples}):
        support = SupportSet(frontend, [e for e in model.examples if e.condition == condition], ())
        for test in (e for e in model.examples if e.condition != condition):
            scope, views = support.look(test.embedded.thinned(4, 0))
            head = support.fitted(scope).head
            each = 1 - head.distances(head.place(views))
            found.append(each.reshape(*each.shape[:2], len(model.channels), -1).mean(axis=2))
            truth += [support.labels.index(test.label)] * len(each)
    names = [name.rpartition(" ")[0] for name in head.spaces][: len(WEIGHTS)]
    return np.concatenate(found)[..., [names.index(name) for name in WEIGHTS]], np.array(truth)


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


def main(manifests):
    rigs = {manifest: similarities(manifest) for manifest in manifests}
    print("rig        labelled     accuracy  right  wrong  withheld")
    for manifest in manifests:
        WEIGHTS.update(fit([rig for name, rig in rigs.items() if name != manifest]))
        for labelled, one in (("all but one", False), ("one", True)):
            found = faultshot.evaluate(manifest, split="condition", train_on_one=one, jobs=1)
            scores = found.results[0].scores
            shares = (scores[name].value for name in ("accuracy", "right", "wrong", "withheld"))
            row = "".join(f"{100 * share:8.1f}" for share in shares)
            print(f"{Path(manifest).parent.name:10} {labelled:11}{row}", flush=True)
    print({name: round(float(own), 1) for name, own in fit(list(rigs.values())).items()})


if __name__ == "__main__":
    main(sys.argv[1:])
