"""Recordings: finding them, reading them, and checking that they can be trusted."""

from faultshot.recordings.columns import COLUMNS, Column
from faultshot.recordings.entry import Entry
from faultshot.recordings.matching import match_channels
from faultshot.recordings.names import label_key
from faultshot.recordings.problems import Problem
from faultshot.recordings.reading_time import ReadingTime, reading_time
from faultshot.recordings.recording import Recording
from faultshot.recordings.screening import Screening, screen
from faultshot.recordings.sources import Source, read, resolve, resolve_readings

__all__ = [
    "COLUMNS",
    "Column",
    "Entry",
    "Problem",
    "ReadingTime",
    "Recording",
    "Screening",
    "Source",
    "label_key",
    "match_channels",
    "read",
    "reading_time",
    "resolve",
    "resolve_readings",
    "screen",
]
