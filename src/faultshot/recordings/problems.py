"""What can be wrong with a recording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """A flaw of a recording, as a sentence that does not repeat the file's name."""

    text: str
    fatal: bool = False
    """Whether the recording is too bad to judge or to learn from."""


class Refusal(Exception):
    """Why a file cannot be used, worded to follow its name: "holds a spectrum. Export ...".

    `Entry` knows how the user named the file, and turns this into an `InputError`.
    """
