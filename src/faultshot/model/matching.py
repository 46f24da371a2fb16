"""Matching one block to the labels of the enrolled examples."""

from dataclasses import dataclass, replace

import numpy as np

from faultshot.analysis.measurement import Measurement
from faultshot.arrays import FloatArray
from faultshot.diagnosis.answer import ModelAnswer
from faultshot.findings import Detection, Evidence, Finding
from faultshot.labels import is_healthy
from faultshot.methods.recipe import Recipe
from faultshot.methods.views import NetworkViews
from faultshot.model import explanation
from faultshot.model.alignment import companions, shift_for
from faultshot.model.all_clear import check_all_clear
from faultshot.model.examples import BAND_SHARE, band_levels, seen_lines
from faultshot.model.frontend import LEAST_BAND, NEARLY_ALL, Embedded, why_unfit
from faultshot.model.head import Weighing
from faultshot.model.judgement import Judgement, by_lines, by_views, cross_check
from faultshot.model.support import SupportSet
from faultshot.model.view_weights import softmax

NOT_FINITE = "The model gives numbers that are not finite for it. Train the model again."


@dataclass(frozen=True)
class Matcher:
    """Names a label of the enrolled examples."""

    support: SupportSet
    recipe: Recipe
    trained_labels: tuple[str, ...]

    @property
    def channels(self) -> tuple[str, ...]:
        return self.support.frontend.channels

    @property
    def window_seconds(self) -> float:
        return self.support.frontend.layout.seconds

    def answer(self, block: Measurement, detection: Detection) -> ModelAnswer:
        support, frontend, labels = self.support, self.support.frontend, self.support.labels
        least_band = NEARLY_ALL if self.recipe.network else LEAST_BAND
        if reason := why_unfit(block, frontend.layout, least_band=least_band):
            return ModelAnswer("unusable", reason=reason)
        embedded, aligned = self._aligned(block, frontend.embed(block))
        band = frontend.band(block.recording)
        fitted, views = support.look(embedded, band)
        far = not self.recipe.network and support.is_far(block.rpm)
        points = fitted.head.place(views)
        weighing = fitted.head.weigh(points, far=far)
        kinship = 1.0
        if fitted.kin:
            each = fitted.kin.kinship(views)
            best = int(weighing.probabilities.argmax())
            strange = support.strangeness(fitted, points, best, block.rpm)
            novelty = max(weighing.novelty, fitted.kin.novelty(each), strange)
            # One sensor that knows the machine is enough to say that it is no other.
            weighing, kinship = replace(weighing, novelty=novelty), float(each.max())

        if not np.isfinite([*weighing.probabilities, weighing.novelty]).all():
            return ModelAnswer("unusable", reason=NOT_FINITE)
        lines = seen_lines(detection)
        if self.recipe.published:
            judgement = self._by_own_classifier(embedded, weighing)
        elif lines and getattr(self.recipe.own, "lines", False) and support.patterns.known.any():
            judgement = by_lines(weighing, labels, support.patterns, lines, kinship=kinship)
        else:
            judgement = by_views(weighing, labels)
        if not np.isfinite(judgement.probabilities).all():
            return ModelAnswer("unusable", reason=NOT_FINITE)
        if lines:
            judgement = cross_check(judgement, labels, support.patterns, lines)
        label, chance = labels[judgement.best], judgement.probabilities.max()
        judgement = check_all_clear(judgement, label, support.of(judgement.best), block)

        point = fitted.head.joined([own.mean(axis=0) for own in points])
        distances = np.square(fitted.points - point).sum(axis=1) / 2
        said = f"Diagnosed as '{label}', with a probability of {_percent(chance)}."
        if len(labels) == 1:
            said = f"Like the enrolled examples of '{label}'."
        verdict = label if judgement.status == "diagnosed" else None
        findings = []
        if verdict and not is_healthy(label) and any(map(is_healthy, labels)):
            text = f"It is like the enrolled examples of '{label}'."
            action = "Plan the repair that this fault needed before."
            findings.append(Finding(label, True, "alert", "machine", text, action))
        return ModelAnswer(
            judgement.status,
            verdict=verdict,
            sound=bool(verdict) and is_healthy(label),
            summary=said,
            reason=judgement.reason,
            findings=tuple(findings),
            probabilities=dict(zip(labels, judgement.probabilities.tolist(), strict=True)),
            novelty=float(judgement.novelty),
            evidence=(
                *judgement.evidence,
                *aligned,
                *explanation.nearest_examples(support, distances),
                *self._separating(block, judgement, distances),
            ),
            alerts=(
                *explanation.level_alerts(support, block.indicators, block.rpm),
                *explanation.speed_alerts(support, judgement.best, block.rpm),
            ),
        )

    def _aligned(self, block: Measurement, embedded: Embedded) -> tuple[Embedded, list[Evidence]]:
        """The embeddings, shifted if their condition is known from unlabelled recordings alone."""
        support = self.support
        where = (block.recording.condition, block.rpm)
        if not (self.recipe.network and self.recipe.network.align) or companions(
            support.examples, *where
        ):
            return embedded, []
        alike = companions(support.unlabelled, *where)
        shift = shift_for(support.prototypes, alike)
        if shift is None:
            return embedded, []
        text = (
            f"Its condition was aligned by {len(alike)} unlabelled recordings. That holds only if "
            "they cover the states about evenly."
        )
        return embedded.shifted(shift), [Evidence("alignment", text, {"recordings": len(alike)})]

    def _by_own_classifier(self, embedded: Embedded, weighing: Weighing) -> Judgement:
        """The network's probabilities. They are not calibrated, so a verdict needs the head too."""
        encoder, labels = self.support.frontend.encoder, self.support.labels
        assert isinstance(encoder, NetworkViews)
        pooled = (embedded.clips if len(embedded.clips) else embedded.singles).mean(axis=0)
        logits = sum(
            encoder.encoder.published_scores(own[None], self.support.prototypes[:, channel])[0]
            for channel, own in enumerate(pooled)
        )
        if self.recipe.fixed_labels:
            logits = np.take(logits, [self.trained_labels.index(label) for label in labels])
        chances = softmax(np.asarray(logits, np.float64))
        own, shared = (
            by_views(replace(weighing, probabilities=p), labels)
            for p in (chances, weighing.probabilities)
        )
        if own.status == "diagnosed" and (shared.status, shared.best) != ("diagnosed", own.best):
            reason = (
                f"The network's classifier says '{labels[own.best]}', but the enrolled examples "
                "do not bear that out."
            )
            return replace(own, status="uncertain", reason=reason)
        return own

    def _separating(
        self, block: Measurement, judgement: Judgement, distances: FloatArray
    ) -> list[Evidence]:
        """What tells the likeliest label from the next, by the nearest example of each."""
        support = self.support
        if len(support.labels) < 2 or judgement.status == "unknown":
            return []
        first, second = (
            support.examples[np.where(support.owners == label, distances, np.inf).argmin()]
            for label in np.argsort(-judgement.probabilities, kind="stable")[:2]
        )
        evidence = []
        if envelope := block.profile.envelope:
            evidence += explanation.separating_orders(envelope, first, second)
        if not any(fact.kind == "pattern" for fact in judgement.evidence):
            rate = support.frontend.layout.sample_rate
            levels = band_levels(block, rate)[: min(len(first.bands), len(second.bands))]
            top_hz = len(levels) * BAND_SHARE * rate
            evidence += explanation.separating_bands(levels, first, second, top_hz=top_hz)
        return evidence


def _percent(chance: float) -> str:
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"
