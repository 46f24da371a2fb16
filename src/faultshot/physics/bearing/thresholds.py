"""The numbers by which a bearing is judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from faultshot.physics.bearing.weights import WEIGHTS


@dataclass(frozen=True)
class Thresholds:
    """Depths are shares of a band's mean envelope, and orders are of the measured shaft."""

    # The score
    weights: Mapping[str, float] = field(default_factory=lambda: WEIGHTS)
    """Of the terms of the log odds, as benchmarks/bearing_score.py fits them."""
    plain: float = 0.3
    """From this probability of damage, a reading no longer clears the bearing."""
    suspected: float = 0.45
    """A lower one suspects the faint lines that the healthy bearings of ims show for days."""
    confirmed: float = 0.75
    second_fault: float = 0.9
    """Beside a likelier fault, whose side effect it may be, another needs this probability."""
    past: float = 2.85
    """The log odds that lines gain by having risen over a point's baseline. They then count as if
    almost twice as deep. It is not fitted, as only one public history names its fault."""

    # Where parts strike
    slip: float = 0.02
    """The share by which rolling elements may slip from their order (Randall and Antoni 2011)."""
    race_orders: tuple[float, float] = (2.2, 20)
    """The races of rolling bearings with 6 to 35 elements strike between these orders."""
    slow_orders: tuple[float, float] = (0.1, 0.9)
    """Cages, belts and slow gears strike between these orders. Slower lines are beats or drift."""
    misled_speed: float = 0.3
    """The odds that the stated speed is right after all, where lines showed another near it."""
    misfit: float = 0.2
    """The odds that a damaged bearing strikes at no order of the stated one."""
    heard: float = 0.3
    """The odds that strikes come from another point's bearing, and not from this point's."""

    # Naming the part
    inner_sidebands: float = 0.12
    """A defect that turns through the load has sidebands of this share of its family's height.
    Inner races on hit have the least, from 0.15."""
    ball_sidebands: float = 0.3
    """A ball's lie closer, so chance makes more of them."""
    lopsided: float = 0.6
    """The least depth of a turning defect's family, as a share of that of its deepest sideband. An
    inner race's second sideband is often the deeper one on adi."""
    lopsided_outer: float = 0.85
    sharp_line: float = 20
    """A family with this prominence would show its harmonics and its sidebands."""
    clear_odds: float = 3
    """A part is named if it is this many times as likely as any other."""
    side_effect: float = 0.4
    """Under this share of a confirmed fault's depth, another family may be only its side effect."""
    beating: float = 0.8
    """Where five tones hold this share of a band's power, its envelope lines are their beats.
    Regular strikes make tones too, but on cwru, hit, mfpt and ims five hold under a half."""
    turns_to_confirm: float = 5
    """With fewer turns, a line is too wide to be told from the shaft's harmonics."""
    usual_depth: float = 0.25
    """The depth that an indication's size is a multiple of. Healthy bearings stay under it."""
    rattle_depth: float = 0.5
    """Slow strikes count from this depth. The slow shafts of the healthy gearboxes of phm2009
    rattle up to 0.33 deep, and the healthy cages of ims1 reach 0.45."""

    # Impacts that make no line
    irregular_depth: float = 0.45
    """Healthy bearings on cwru, adi and ims stay under 0.4. It holds on hit, uestc and phm2009."""
    impacts_depth: float = 0.6
    """From here they are a finding. Below it, they only keep a reading from clearing a bearing."""
    knock_hz: float = 1000
    """Knocks ring above this. In lower bands, the shaft's harmonics beat."""
    fewest_knocks: int = 3
    """Fewer are someone's hand or tool."""
    burst_depth: float = 0.25
    """From here, strikes one interval apart are a ball's. Healthy bearings on adi reach 0.2."""
    burst_slip: float = 0.05
    """A ball slips most as it enters and leaves the load, when its bursts begin and end."""
    repeated: float = 0.2
    """For a ball, this share of the impacts must have another one interval later. To confirm it,
    this share of those must have a third. Among n knocks, chance gives only 1 / n."""

    # The late stage
    worn_velocity: float = 1.8
    """In mm/s RMS: the least that the harmonics of a late stage hold together. That alone takes
    most machines out of zone A of ISO 20816-3. The healthy bearings of adi reach 1.3."""
    worn_harmonics: int = 3
    """Of the first five, this many must each hold a tenth of that velocity."""

    # Clearing a bearing
    turns_to_clear: float = 9
    """A cage carries a damaged ball through the load once in 2.5 turns, and must do so often."""
    ringing_hz: float = 2500
    """Impacts ring from about this frequency up, so a narrower band clears no bearing. The race
    faults of cwru, the narrowest set, ring from 2,500 to 4,000 Hz."""
    band_in_strikes: float = 5
    """The band must also hold this many harmonics of the fastest strikes."""
    filtered: float = 1e-5
    """Noise 50 dB under that of the lower band is what a low-pass filter has left."""
    buried: float = 5
    """In dB. A noise floor that is flatter than this shows none of the machine's resonances, so
    broadband noise covers them. The healthy rigs have 6 dB or more."""
    buried_without_lines: float = 7
    """The same where no envelope shows a line either, not even the shaft's."""


THRESHOLDS = Thresholds()
