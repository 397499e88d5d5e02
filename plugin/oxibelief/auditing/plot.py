"""The chart of an audit. It needs matplotlib."""

from math import nan

from matplotlib.figure import Figure

from oxibelief.auditing.report import Audit


def audit_figure(audit: Audit) -> Figure:
    figure = Figure((7, 5), layout="constrained")
    axes = figure.subplots()
    recall = [cut.recall for cut in audit.curve]
    axes.plot(recall, [cut.precision for cut in audit.curve], label="Estimated")
    axes.plot(
        recall, [cut.promised or nan for cut in audit.curve], "--", label="At least, with 90% certainty"
    )
    axes.axhline(audit.precision, color="gray", linewidth=0.8)
    if audit.recall is not None:
        axes.axvline(audit.recall, color="gray", linewidth=0.8)
    axes.set(
        xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), title=f"Top parts, by {audit.checked:,} checks"
    )
    axes.legend(loc="lower left")
    return figure
