"""Reports as single HTML files that open offline."""

from faultshot.report.diagnosis import write_diagnosis_report

__all__ = ["write_diagnosis_report"]
