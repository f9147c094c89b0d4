"""Draws the chart of docs/performance.md from the files that `run.py --json` wrote."""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from matplotlib import pyplot, ticker

PEERS = {
    "numpy": ("NumPy", "o", "#0072b2"),
    "cupy": ("CuPy", "o", "#009e73"),
    "jax": ("JAX", "s", "#d55e00"),
    "torch": ("PyTorch", "^", "#cc79a7"),
    "dpnp": ("dpnp", "D", "#e69f00"),
}


def draw(axes: Any, run: dict[str, Any]) -> None:
    """One mark for each program and peer: the peer's time over anyq's."""
    times = {name: row["warm"] for name, row in run["core"]["float64"].items()}
    for peer, (label, marker, colour) in PEERS.items():
        if ratios := [row[peer] / row["anyq"] for row in times.values() if peer in row]:
            label = f"{label}: {statistics.geometric_mean(ratios):.1f}"
            axes.scatter(ratios, list(times), marker=marker, color=colour, label=label, s=24)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.grid(linewidth=0.3)
    axes.set_axisbelow(True)
    axes.set_title(f"{run['device']}\n{run['size']:,} float64", fontsize="medium")
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.08), "frameon": False}
    axes.legend(title="geometric means", ncols=3, columnspacing=0.4, handletextpad=0, **below)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="one panel is drawn for each")
    parser.add_argument("--output", type=Path, default="docs/performance.svg")
    args = parser.parse_args()
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "anyq", "font.size": 9})
    count = len(args.runs)
    size = (1 + 3.2 * count, 4.5)
    figure, [panels] = pyplot.subplots(
        ncols=count, sharey=True, squeeze=False, figsize=size, layout="constrained"
    )
    for axes, path in zip(panels, args.runs, strict=True):
        draw(axes, json.loads(path.read_text()))
    panels[0].invert_yaxis()
    figure.supxlabel("the peer's time over anyq's: right of the line, anyq is faster")
    figure.savefig(args.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
