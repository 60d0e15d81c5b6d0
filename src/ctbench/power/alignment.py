"""The line that maps a boot's clock to a log's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ctbench.power.search import MarkerMatch
from ctbench.power.trace import Floats

# What the error allows for when one marker alone cannot show the drift.
ASSUMED_DRIFT_PPM = 200.0
# Crystals differ by far less; a log that seems to drift more has lost or gained time at a stroke.
MOST_DRIFT_PPM = 1000.0


class ClockJumpError(Exception):
    """Both markers are in the log, but not as far apart as they were played."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"the log's clock jumps by {seconds:+.3g} s between the boot's markers")


@dataclass(frozen=True)
class Alignment:
    """`offset_s` is when the kernel started, in seconds from the log's first sample."""

    offset_s: float
    drift_ppm: float = 0.0
    error_s: float | None = None
    markers: int = 0

    def in_log(self, board_s: float) -> float:
        return self.offset_s + board_s * (1 + self.drift_ppm * 1e-6)

    def on_board(self, log_s: Floats) -> Floats:
        return (log_s - self.offset_s) / (1 + self.drift_ppm * 1e-6)


def fit(matches: Sequence[MarkerMatch], span_s: tuple[float, float]) -> Alignment:
    """Least squares through every edge. The error holds all through `span_s` of the boot."""
    board_s = np.concatenate([match.board_s for match in matches])
    lead_s = np.concatenate([match.log_s for match in matches]) - board_s
    half_sample_s = max(match.period_s for match in matches) / 2
    centred_s = board_s - board_s.mean()
    reach_s = max(abs(end - board_s.mean()) for end in span_s)
    if len(matches) > 1:
        drift = centred_s @ lead_s / (centred_s @ centred_s)
        leverage, unknown_s = reach_s**2 / (centred_s @ centred_s), 0.0
    else:
        drift, leverage, unknown_s = 0.0, 0.0, reach_s * ASSUMED_DRIFT_PPM * 1e-6

    apart_s = matches[-1].board_s.mean() - matches[0].board_s.mean()
    gained_s = matches[-1].log_s.mean() - matches[0].log_s.mean() - apart_s
    if abs(gained_s) > MOST_DRIFT_PPM * 1e-6 * apart_s + half_sample_s:
        raise ClockJumpError(gained_s)

    scatter_s = np.std(lead_s - drift * centred_s, ddof=2)
    interval_s = stdtrit(len(board_s) - 2, 0.975) * scatter_s * np.sqrt(1 / len(board_s) + leverage)
    return Alignment(
        offset_s=float(lead_s.mean() - drift * board_s.mean()),
        drift_ppm=float(drift * 1e6),
        error_s=float(interval_s + half_sample_s + unknown_s),
        markers=len(matches),
    )
