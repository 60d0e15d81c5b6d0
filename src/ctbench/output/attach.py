"""What `ctbench power attach` prints."""

from dataclasses import asdict

from ctbench.hostutil.display import number
from ctbench.hostutil.text import aligned
from ctbench.power.attach import Attached, Attachments


def as_json(outcome: Attachments) -> dict[str, object]:
    return {
        "format": 1,
        "attached": [
            {
                "run": each.run.label,
                **asdict(each.alignment),
                "windows": len(each.windows),
                "windows_with_power": each.with_power,
            }
            for each in outcome.attached
        ],
        "passed_over": [
            {"run": label, "reason": reason}
            for reason, labels in outcome.passed_over.items()
            for label in labels
        ],
        "warnings": outcome.warnings,
    }


def as_text(outcome: Attachments) -> str:
    in_order = sorted(outcome.attached, key=lambda each: each.alignment.offset_s)
    rows = [("Run", "Offset", "Drift", "Error", "Markers", "Windows"), *map(_row, in_order)]
    return "\n".join(aligned(rows, figures=range(1, 6)))


def _row(attached: Attached) -> tuple[str, ...]:
    alignment = attached.alignment
    return (
        attached.run.label,
        f"{number(alignment.offset_s, 3)} s",
        "unknown"
        if alignment.markers == 1
        else f"{number(alignment.drift_ppm, 0, signed=True)} ppm",
        "unknown" if alignment.error_s is None else f"±{number(alignment.error_s * 1000)} ms",
        str(alignment.markers or "by hand"),
        f"{attached.with_power} of {len(attached.windows)}",
    )
