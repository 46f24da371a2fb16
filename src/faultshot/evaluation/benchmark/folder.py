"""The files in a study's output folder, and the check that they may be replaced."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from faultshot.errors import OutputError, UsageError
from faultshot.evaluation.studies import STUDIES

_HEAD = 8192
"""Each file names its study within this many bytes of its start."""


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    study: str

    @property
    def results(self) -> Path:
        return self.path / "results.csv"

    @property
    def record(self) -> Path:
        return self.path / "run.json"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def findings(self) -> Path:
        return self.path / "findings" / self.study

    def check(self) -> None:
        """Refuse a folder in which this study would replace what it did not write."""
        way = "Choose another `output` folder."
        for folder in (self.path, self.findings.parent, self.findings):
            if folder.exists() and not folder.is_dir():
                raise UsageError(f"{folder} is a file, and the study needs a folder there. {way}")
        for other in STUDIES.keys() - {self.study}:
            if self.findings.with_name(other).is_dir():
                raise UsageError(f"{self.path} holds the study {other}. {way}")
        marks = {
            self.results: r"study,task,[^\n]*\n{},",
            self.record: r'\{{\s*"study": "{}",\s*"title"',
            self.report: r'(?s).*<meta name="faultshot-study" content="{}">',
        }
        for path, mark in marks.items():
            if path.exists() and not re.match(mark.format(re.escape(self.study)), _head(path)):
                raise UsageError(
                    f"{path} exists, and the study {self.study} did not write it. {way}"
                )

    def make(self) -> None:
        """Find out before the first task whether its result can be kept."""
        try:
            self.findings.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                f"{self.findings} could not be made: {error.strerror}. Choose another `output`."
            ) from error


def _head(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD).removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")
    except OSError:
        return ""
