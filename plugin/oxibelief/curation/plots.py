"""Charts of evaluations and of users. Only this module needs matplotlib."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from oxibelief.curation.evaluation import Evaluation, Forecast
from oxibelief.curation.users import Habit, UserReport
from oxibelief.errors import InputError, OxibeliefError
from oxibelief.formats.outputs import whole_file

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError as error:
    raise OxibeliefError("Plots need matplotlib. Install it with: pip install 'oxibelief[plot]'") from error

_FORMATS = ("png", "svg", "pdf")
_MOST_NAMES = 10
_LONGEST_NAME = 24
_HABIT_STYLES = {
    None: ("tab:blue", "o"),
    Habit.SAYS_TRUE: ("tab:orange", "v"),
    Habit.SAYS_FALSE: ("tab:purple", "^"),
    Habit.SAYS_OPPOSITE: ("tab:red", "X"),
}


def picture_format(path: Path) -> str:
    if (format_ := path.suffix[1:].lower()) not in _FORMATS:
        raise InputError(f"The name of the plot, {path}, must end in one of .{', .'.join(_FORMATS)}")
    return format_


def save(figure: Figure, path: Path) -> None:
    format_ = picture_format(path)
    with whole_file(path) as file:
        figure.savefig(file, format=format_)


def evaluation_figure(evaluation: Evaluation) -> Figure:
    figure = Figure((10, 5), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_calibration(left, evaluation.methods)
    draw_roc(right, evaluation.methods)
    left.set_title("Calibration (larger dots hold more statements)")
    right.set_title("ROC")
    figure.suptitle(f"Known answers: {len(evaluation.forecast):,}")
    return figure


def users_figure(reports: Sequence[UserReport]) -> Figure:
    figure = Figure((6.5, 6.5), layout="constrained")
    axes = figure.subplots()
    draw_users(axes, reports)
    axes.set_title("Users (larger dots have more votes)")
    for report in [report for report in reports if report.habit][:_MOST_NAMES]:
        is_right = report.on_true.mean > 0.5
        axes.annotate(
            _label(report.name),
            (report.on_true.mean, report.on_false.mean),
            xytext=(-9 if is_right else 9, 0),
            textcoords="offset points",
            horizontalalignment="right" if is_right else "left",
            verticalalignment="center",
            fontsize="small",
            parse_math=False,  # a name with dollar signs is not a formula
        )
    return figure


def draw_calibration(axes: Axes, forecasts: Mapping[str, Forecast]) -> None:
    _unit_square(axes, "Mean confidence", "Share that is true", diagonal=(0, 1))
    for name, forecast in forecasts.items():
        _, _, statements, confidence, share = np.array(forecast.calibration()).T
        (line,) = axes.plot(confidence, share, label=f"{name}: {forecast.scores.bits:.3f} bits")
        axes.scatter(confidence, share, 10 + 300 * statements / len(forecast), color=line.get_color())
    axes.legend(loc="lower right")


def draw_roc(axes: Axes, forecasts: Mapping[str, Forecast]) -> None:
    _unit_square(axes, "Share of false statements kept", "Share of true statements kept", diagonal=(0, 1))
    for name, forecast in forecasts.items():
        if np.isnan(auc := forecast.scores.auc):
            axes.text(0.5, 0.5, "Needs both true and false answers", horizontalalignment="center")
            return
        axes.plot(*forecast.roc(), label=f"{name}: AUC {auc:.3f}")
    axes.legend(loc="lower right")


def draw_users(axes: Axes, reports: Sequence[UserReport]) -> None:
    """On the dotted line a user's votes say nothing; below it they are evidence of the opposite."""
    _unit_square(axes, "Reliability on true statements", "Reliability on false statements", diagonal=(1, 0))
    most = max((report.votes for report in reports), default=1)
    for habit, (colour, marker) in _HABIT_STYLES.items():
        if group := [report for report in reports if report.habit == habit]:
            axes.scatter(
                [report.on_true.mean for report in group],
                [report.on_false.mean for report in group],
                [12 + 130 * report.votes / most for report in group],
                colour,
                marker=marker,
                alpha=0.65,
                linewidths=0,
                label=habit and f"says {habit}",
            )
    if any(report.habit for report in reports):
        has_contrary = any(report.habit == Habit.SAYS_OPPOSITE for report in reports)
        axes.legend(loc="best" if has_contrary else "lower left", fontsize="small")


def _label(name: str) -> str:
    """Control characters would make an SVG file ill-formed. The end of a long IRI says most."""
    text = "".join(filter(str.isprintable, name))
    return text if len(text) <= _LONGEST_NAME else f"…{text[-_LONGEST_NAME:]}"


def _unit_square(axes: Axes, across: str, up: str, diagonal: tuple[int, int]) -> None:
    axes.plot((0, 1), diagonal, ":", color="grey", linewidth=1)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
