"""A report of scores as a table."""

from streamseg.evaluation.report import Report


def score_table(report: Report) -> str:
    rows = {
        "alerts": report.alerts,
        "confirmed": report.confirmed,
        "no boundaries": report.no_boundaries,
        "even spacing": report.even_spacing,
    }
    lines = [f"{'':<14}{'Pk':>6}{'WindowDiff':>12}{'covering':>10}{'F1':>7}{'count ratio':>13}"]
    lines += [
        f"{name:<14}{scores.pk:>6.1f}{scores.window_diff:>12.1f}{scores.covering:>10.3f}"
        f"{scores.f1:>7.3f}{scores.count_ratio:>13.2f}"
        for name, scores in rows.items()
    ]
    if report.median_delay is not None:
        digits = 0 if report.unit == "words" else 2
        lines.append(f"Median delay of alerts: {report.median_delay:.{digits}f} {report.unit}.")
    return "\n".join(lines)
