"""How the diagnosis with no model fares on labelled bearings, as less and less is told.

python benchmarks/physics_accuracy.py MANIFEST...

A manifest needs the columns `fault` (outer, inner, ball, or any other word for a sound bearing),
`rpm` and the four fault orders. Rows whose `phase` is not `sound` or `damaged` are left out.
"""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

import faultshot
from faultshot.findings import PARTS
from faultshot.machine.description import MachineDescription
from faultshot.recordings import resolve

TOLD = {
    "speed and orders": lambda own: own,
    "speed alone": lambda own: replace(own, description=MachineDescription()),
    "orders alone": lambda own: replace(own, rpm=None),
    "speed 50% too high": lambda own: replace(own, rpm=1.5 * own.rpm),
}


def main():
    rows = []
    for manifest in map(Path, sys.argv[1:]):
        table = pd.read_csv(manifest)
        kept = table.bpfo.notna() & table.get("phase", pd.Series("sound", table.index)).isin(
            ["sound", "damaged"]
        )
        for entry, fault, keep in zip(resolve(manifest), table.fault, kept, strict=True):
            if not keep:
                continue
            recording = entry.load()
            for told, change in TOLD.items():
                (answer,) = faultshot.diagnose(change(recording))
                rows.append({"data": manifest.parent.name, "told": told, **outcome(answer, fault)})
    means = pd.DataFrame(rows).groupby(["told", "data"], sort=False).mean().loc[list(TOLD)]
    print((100 * means.astype(float)).round().to_string(na_rep="-", float_format="%.0f"))


def outcome(answer, fault):
    found = [own for own in answer.findings if own.fault in (*PARTS, "bearing")]
    sure = {own.fault for own in found if own.confirmed}
    scores = {"wrong part": bool(sure - {fault, "bearing"})}
    if fault in ("outer", "inner"):
        return scores | {
            "race named": fault in sure,
            "race confirmed": bool(sure),
            "race missed": not found,
        }
    if fault == "ball":
        return scores | {"ball missed": not found}
    return scores | {"sound suspected": bool(found)}


if __name__ == "__main__":
    main()
