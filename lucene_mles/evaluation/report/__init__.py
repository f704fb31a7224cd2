"""An evaluation as one self-contained HTML page."""

from lucene_mles.evaluation.report.page import require_writable, write_report

__all__ = ["require_writable", "write_report"]
