"""From probabilities, novelty and fault lines to a verdict, or to the reason for giving none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from faultshot.arrays import BoolArray, FloatArray
from faultshot.findings import PARTS, SURE, SUSPECT, Evidence, Status, listing
from faultshot.labels import fault_named, is_healthy
from faultshot.model.head import Weighing
from faultshot.model.patterns import Patterns

CONFIDENT = 0.8
"""The least probability of a verdict."""
FAMILIAR = 0.5
"""The novelty from which a signal is like none of the labels."""
KIN = 0.45
"""The kinship from which a strange signal may be a new fault on a machine that the model knows."""
_FLATTEN = 0.25
"""On a signal that they do not know, the views' odds count only to this power."""


@dataclass(frozen=True, eq=False)
class Judgement:
    """A model's answer for one block."""

    status: Status
    probabilities: FloatArray
    novelty: float
    reason: str | None = None
    evidence: tuple[Evidence, ...] = ()

    @property
    def best(self) -> int:
        return int(self.probabilities.argmax())

    def withheld(self, reason: str) -> "Judgement":
        """With no verdict. A lone label has no rival to be torn between."""
        if self.status != "diagnosed":
            return self
        status: Status = "uncertain" if len(self.probabilities) > 1 else "unknown"
        return replace(self, status=status, reason=reason)

    def doubted(self, reason: str) -> "Judgement":
        """With no verdict, because the fault lines and the model disagree."""
        evidence = (Evidence("disagreement", reason), *self.evidence)
        return replace(self.withheld(reason), evidence=evidence)


def by_views(weighing: Weighing, labels: Sequence[str]) -> Judgement:
    """The answer of the head alone."""
    chances = weighing.probabilities
    if weighing.novelty >= FAMILIAR:
        reason = (
            "It is like none of the enrolled examples. It may be a new fault, a speed or load "
            "that was never enrolled, another sensor position or another machine."
        )
        return Judgement("unknown", chances, weighing.novelty, reason)
    if chances.max() < CONFIDENT:
        return Judgement("uncertain", chances, weighing.novelty, _torn(chances, labels))
    return Judgement("diagnosed", chances, weighing.novelty)


def by_lines(
    weighing: Weighing,
    labels: Sequence[str],
    patterns: Patterns,
    lines: Mapping[str, float],
    *,
    kinship: float,
) -> Judgement:
    """The answer when the pattern of fault lines decides first, and the views split its ties."""
    viewed, familiar = weighing.probabilities, weighing.novelty < FAMILIAR
    likelihoods, fits = patterns.likelihoods(lines), patterns.fits(lines)
    seen = [fault for fault, strength in lines.items() if strength >= SURE]
    faint = [fault for fault, strength in lines.items() if strength >= SUSPECT and not seen]
    if familiar and fits[viewed.argmax()]:
        # Where some example of a label had this pattern, its rarity is no strong objection.
        odds = viewed * np.where(fits, np.maximum(likelihoods, 0.5), likelihoods)
        return by_views(Weighing(odds / odds.sum(), weighing.novelty), labels)

    odds = (viewed if familiar else viewed**_FLATTEN) + 1e-300
    ties = patterns.ties()
    odds = likelihoods * odds / (ties @ odds)
    chances = odds / odds.sum()
    best = int(chances.argmax())
    label, shown = labels[best], _shown(seen or faint)
    if not (fits & patterns.known).any():
        reason = f"It shows {shown}, unlike every enrolled example."
        return Judgement("unknown", chances, max(weighing.novelty, 0.9), reason)
    if not seen and not familiar and not (kinship < KIN and _may_be_healthy(best, labels, ties)):
        # On a machine that the model knows, strange and without lines is a new kind of fault.
        return by_views(Weighing(chances, max(weighing.novelty, FAMILIAR)), labels)

    novelty = min(weighing.novelty, FAMILIAR * (1 - likelihoods[best] / 2))
    text = f"It shows {shown}, as the examples of '{label}' do."
    if not familiar:
        text += " Its spectrum is like none of theirs, so only the fault lines were used."
    judgement = Judgement(
        "diagnosed", chances, novelty, evidence=(Evidence("pattern", text, {"faults": seen}),)
    )
    if ties[best].sum() > 1:
        tied = listing([f"'{labels[other]}'" for other in np.flatnonzero(ties[best]).tolist()])
        reason = f"It shows {shown}, which does not tell {tied} apart, and nothing else does."
        judgement = replace(judgement, status="uncertain", reason=reason)
    elif chances[best] < CONFIDENT or faint:
        reason = f"It shows {shown}, too faintly to name a label by."
        judgement = replace(judgement, status="uncertain", reason=reason, evidence=())
    if not familiar:
        return judgement
    conflict = (
        f"The model and the physics disagree: the spectrum is like that of "
        f"'{labels[int(viewed.argmax())]}', but it shows {shown}, unlike that label's examples."
    )
    if not seen:
        # Lines can be lost in noise, so their absence overrules nothing.
        return replace(judgement, probabilities=0.6 * chances + 0.4 * viewed).doubted(conflict)
    overruled = Evidence("disagreement", f"{conflict} The lines decide.")
    return replace(judgement, evidence=(overruled, *judgement.evidence))


def cross_check(
    judgement: Judgement, labels: Sequence[str], patterns: Patterns, lines: Mapping[str, float]
) -> Judgement:
    """Hold the likeliest label against the fault lines, by its examples and by its name."""
    label = labels[judgement.best]
    sure = [fault for fault, strength in lines.items() if strength >= SURE]
    if judgement.status == "unknown" or any(e.kind == "disagreement" for e in judgement.evidence):
        return judgement
    named = fault_named(label)
    opening = f"The model and the physics disagree: the model says '{label}', but it shows"
    misnamed = is_healthy(label) or (named in PARTS and named not in sure)
    if sure and (misnamed or not patterns.fits(lines)[judgement.best]):
        return judgement.doubted(f"{opening} {_shown(sure)}.")
    if is_healthy(label) and (grown := patterns.grown(judgement.best, lines)):
        return judgement.doubted(f"{opening} faint {_shown(grown)}, which may be an early fault.")
    if max(lines.values()) < SUSPECT and (named in PARTS or patterns.shows(judgement.best)):
        note = Evidence("disagreement", f"{opening} no fault lines to confirm that.")
        return replace(judgement, evidence=(note, *judgement.evidence))
    return judgement


def _may_be_healthy(label: int, labels: Sequence[str], ties: BoolArray) -> bool:
    """Whether the label without lines can stand for a sound bearing, and not for another fault."""
    if len(labels) == 1 or ties[label].sum() > 1:
        return False
    if any(map(is_healthy, labels)):
        return is_healthy(labels[label])
    return fault_named(labels[label]) is None


def _shown(faults: Sequence[str]) -> str:
    if not faults:
        return "no fault lines"
    return f"lines at the order of the {listing([PARTS[fault] for fault in faults])}"


def _torn(chances: FloatArray, labels: Sequence[str]) -> str:
    first, second = np.argsort(-chances, kind="stable")[:2]
    return (
        f"It could be '{labels[first]}' ({chances[first]:.0%}) or '{labels[second]}' "
        f"({chances[second]:.0%}). Examples enrolled at this speed and load would settle it."
    )
