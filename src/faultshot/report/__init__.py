"""Reports as single HTML files that open offline."""

from faultshot.report.diagnosis import write_diagnosis_report
from faultshot.report.evaluation import write_evaluation_report

__all__ = ["write_diagnosis_report", "write_evaluation_report"]
