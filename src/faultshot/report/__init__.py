"""Reports as single HTML files that open offline."""

from faultshot.report.benchmark import write_benchmark_report
from faultshot.report.diagnosis import write_diagnosis_report
from faultshot.report.evaluation import write_evaluation_report
from faultshot.report.status import write_status_report

__all__ = [
    "write_benchmark_report",
    "write_diagnosis_report",
    "write_evaluation_report",
    "write_status_report",
]
