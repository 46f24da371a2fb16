"""The accuracies that the WCBDC paper reports in its Tables 3 to 10, in percent."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

DOMAINS = 4
CAVEAT = (
    "Published figures come from 10,000 training episodes and all twelve pairs. The paper prints "
    "the same 1-shot MAML column for both of its data sets, so at most one of the two is right."
)


@dataclass(frozen=True)
class Published:
    """One column of one table."""

    mean: float
    pairs: Mapping[tuple[str, str], float]
    """By source and target condition."""


def published(
    public: str | None, study: str, conditions: Sequence[str]
) -> dict[tuple[str, int], Published]:
    """By method and shots, for the `comparison` or the `ablation` on the set named `public`.

    `conditions` are all those of the set, whose names sort as the paper's domains.
    """
    names = sorted(conditions) if len(conditions) == DOMAINS else []
    table = files(__package__).joinpath("published.csv").read_text("utf-8")
    return {
        (row["method"], int(row["shots"])): Published(
            float(row["mean"]),
            {
                (source, target): float(row[f"{first}>{second}"])
                for first, source in enumerate(names)
                for second, target in enumerate(names)
                if first != second
            },
        )
        for row in csv.DictReader(table.splitlines())
        if (row["set"], row["study"]) == (public, study)
    }
