"""Scoring layers of predicted poses against labels."""

from posecore.metrics.export import REPORT_FILES, report_file
from posecore.metrics.folds import hidden_in_turn
from posecore.metrics.pairing import Paired, pair_sets, pair_tracks
from posecore.metrics.report import Report, score

__all__ = ["REPORT_FILES", "Paired", "Report", "hidden_in_turn", "pair_sets", "pair_tracks", "report_file", "score"]
