"""Further grounds on which to withhold a healthy verdict.

A fault that was never enrolled is often nearest to healthy, and missing it costs the most. The
views pass over much that changes with speed, so impacts and tones are looked at apart.
"""

from collections.abc import Sequence
from dataclasses import replace

from faultshot.analysis.measurement import Measurement
from faultshot.labels import is_healthy
from faultshot.model.examples import Example
from faultshot.model.judgement import Judgement

SMOOTH, ROUGHER = 5, 1.7
"""Impacts lift the kurtosis of noise, 3, past the first, and a label's own by the second."""
TONAL, MORE_TONAL = 0.4, 4
"""A tone dominates with the first share of the power, and the second times a label's odds."""


def check_all_clear(
    judgement: Judgement, label: str, examples: Sequence[Example], block: Measurement
) -> Judgement:
    """`judgement` for `label`, unless it clears a block that has what the `examples` lack."""
    by_absence = any(e.kind == "pattern" and not e.values["faults"] for e in judgement.evidence)
    if judgement.status != "diagnosed" or not (is_healthy(label) or by_absence):
        return judgement
    for channel, (own, tone) in enumerate(zip(block.indicators, block.tones, strict=True)):
        kurtosis = max(example.kurtoses[channel] for example in examples)
        usual = max(example.tones[channel] for example in examples)
        if own.kurtosis and own.kurtosis > max(SMOOTH, ROUGHER * kurtosis):
            return judgement.withheld(
                f"It is nearest to '{label}', but has impacts that those examples lack: a kurtosis "
                f"of {own.kurtosis:.1f} against {kurtosis:.1f}. It may be a fault that was never "
                "enrolled, or knocks on the sensor."
            )
        if tone > TONAL and tone * (1 - usual) > MORE_TONAL * usual * (1 - tone):
            return judgement.withheld(
                f"It is nearest to '{label}', but one tone holds {tone:.0%} of its power, against "
                f"{usual:.0%} in those examples. It may be unbalance, a gear, a resonance or hum."
            )
        if not is_healthy(label) and kurtosis > SMOOTH:
            reason = (
                f"It is from another machine, and shows no fault lines. Nor does '{label}', but "
                "its examples have impacts, so that label does not stand for a sound machine."
            )
            return replace(judgement, status="unknown", reason=reason, evidence=(), novelty=0.5)
    return judgement
