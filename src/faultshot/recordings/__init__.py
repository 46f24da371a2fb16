"""Recordings: finding them, reading them, and checking that they can be trusted."""

from faultshot.recordings.columns import COLUMNS, Column
from faultshot.recordings.entry import Entry
from faultshot.recordings.inspection import ChannelSummary, Inspection, inspect
from faultshot.recordings.matching import match_channels
from faultshot.recordings.names import label_key
from faultshot.recordings.problems import Problem
from faultshot.recordings.recording import Recording
from faultshot.recordings.screening import Screening, rotation_of, screen, speed_problems
from faultshot.recordings.sources import Source, read, resolve

__all__ = [
    "COLUMNS",
    "ChannelSummary",
    "Column",
    "Entry",
    "Inspection",
    "Problem",
    "Recording",
    "Screening",
    "Source",
    "inspect",
    "label_key",
    "match_channels",
    "read",
    "resolve",
    "rotation_of",
    "screen",
    "speed_problems",
]
