"""The numbers by which a point's past is learned, believed and followed."""

from dataclasses import dataclass

from faultshot.comparison import THRESHOLDS, Thresholds
from faultshot.grading import NO_LIMITS, Limits
from faultshot.recordings.dates import DAY


@dataclass(frozen=True)
class Rules:
    """Levels are in dB, and times in seconds."""

    limits: Limits = NO_LIMITS
    """The user's limits for this point."""
    comparison: Thresholds = THRESHOLDS

    # Baselines
    first_readings: int = 10
    spacing: float = 1.25
    """A baseline takes its `first_readings`, and then waits this much longer for each next one. It
    is full after some 1,400, and so knows more than the first minutes of a frequent sensor."""
    most_baselines: int = 24
    """For each channel: enough for a drive from a third of its speed to all of it, at two loads."""
    grown: float = 1.5
    """A sign that the baseline has too is a finding again from this many times its size there."""
    faint: float = 2
    """Up to this size, sound gears and drives make lines that name no part."""

    # Temperatures, in degrees
    warmer: float = 15
    """A bearing this much over its own past needs a look. The weather moves it by less in weeks."""
    warm_up: float = 0.8 * DAY
    """A baseline must span this long, to hold more than a cold start or one night."""
    temperature_gaps: tuple[float, float] = (DAY / 8, 3.2 * DAY)
    """Its readings lie ever further apart, within these. So it remembers the last 100 days."""
    cold: float = 30
    """A lower temperature, with nothing else beside it, may be that of a machine at rest."""

    # Readings that cannot be believed
    still: float = 20
    """A machine stands when its overall level is this far under its baseline's."""
    idle: float = 12
    """With most bands this far under, it may stand. Another load gives up to 10 on phm2009."""
    muffled: float = 10
    """A loose sensor loses at least this much in all of its three highest bands."""
    drifting: float = 15
    """A sensor that has not settled lifts its slowest part by this much, and more than all else."""
    knock_crest: float = 12
    """A knock's peak is this many times the RMS, and twice the baseline's ratio."""
    knock_seconds: float = 0.004
    """All that is near that peak lasts less than this. The impacts of a fault add up to more."""
    longest_knock: float = 0.04
    """If what has risen over the baseline goes on for longer, a knock is not all of it."""
    stuck_readings: int = 10
    """A clock has stopped when this many different readings have one time of day."""
    frozen_readings: int = 50
    frozen_seconds: float = 14 * DAY
    """Values are frozen when so many readings in a row, over so long, have the very same numbers.
    Both are wide, because a sensor with coarse steps repeats itself too."""

    # Neighbours
    louder: float = 1.5
    """A point where the same lines are this many times as high is their source. On ims the damaged
    bearing's are at least twice as high as its neighbours'. Two mountings differ by less."""
    overshadowing: float = 5
    """Strikes this many times as high at another point make faint side lines all over the machine.
    On ims those are under a tenth."""
    quieter_between: float = 2
    """Strikes fade on their way. So a point does not hear them from beyond a housing where they are
    this many times lower than at the point itself. It is well over what mountings differ by."""

    # Alarms
    lasting: int = 3
    """A sign lasts once this many readings have shown it. It ends when as many in a row do not."""
    longest_hold: int = 12
    """A sign keeps its peak for `lasting` readings, and for up to this many as it ages."""
    most_patience: int = 96
    """An alarm that comes back soon after it cleared needs twice as many quiet readings the next
    time, up to this many. So a fault that comes and goes is one alarm."""
    soon: int = 10
    """That is within this many times the readings that it took to clear."""
    doubled: float = 6
    """An acknowledged alarm comes back, at the same severity, once it has risen by this much."""
    slower: float = 0.8
    """Under this share of the speed, load or sample rate at which a sign showed, it may hide."""
    sparse: float = DAY / 2
    """Where readings are this far apart, an alarm does not wait for the next one."""
    urgent: float = 7 * DAY
    """The usual action is to measure weekly, which is too late where danger may come sooner."""


RULES = Rules()
