"""Sections that fit classifiers, always afresh, and keep them for the other sections."""

from collections.abc import Iterator

from benchmarks.common.tables import print_table
from benchmarks.common.targets import Target, figure
from benchmarks.speed.measures import (
    load,
    print_costs,
    print_per_read,
    slope_in_process,
    two_sizes,
)
from benchmarks.speed.workspace import NAIVE_BAYES, Workspace

_READS = 30_000


def fit(work: Workspace) -> Iterator[Target]:
    """Fitting the real reference, beside naive Bayes, which has only one thread."""
    work.fit("tiny", "verified")  # This run may compile.
    ours, bayes = work.fit("unite", "verified", threads=1), work.fit("unite", NAIVE_BAYES)
    title = f"Fitting {len(work.case.lineages):,} real references on one thread"
    print_costs(title, {"`fit-classifier`": ours, "Naive Bayes": bayes})
    yield Target("Fit: share of naive Bayes's time", ours.seconds / bayes.seconds, "at most", 1)
    share = ours.megabytes / bayes.megabytes
    yield Target("Fit: share of naive Bayes's memory", share, "at most", 0.25)


def large(work: Workspace) -> Iterator[Target]:
    """Fitting 100,000 simulated references of 50,000 species."""
    seconds, memory, size = _fit_simulated(work, "large", "verified")
    references = _described(work, "large")
    yield Target(f"Fit on {references}: seconds", seconds, "at most", 300)
    yield Target(f"Fit on {references}: peak MB", memory, "at most", 4000)
    yield Target(f"Fit on {references}: artifact MB", size, "at most", 200)


def million(work: Workspace) -> Iterator[Target]:
    """Fitting 1,000,000 simulated references, and a read's cost beside that at 100,000."""
    seconds, _, _ = _fit_simulated(work, "million", "verified")
    fewer, more = _described(work, "large"), _described(work, "million")
    sizes = two_sizes(work, _READS)
    costs = {
        _described(work, name): slope_in_process(
            work, load(work.classifier(name, "verified")), sizes
        )
        for name in ("large", "million")
    }
    print_per_read("Larger references, on one thread, without QIIME 2's packing", costs)
    yield Target(f"Fit on {more}: seconds", seconds, "at most", 3600)
    yield Target(f"A read at {more} against {fewer}", costs[more] / costs[fewer], "at most", 3)


def paper_fits(work: Workspace) -> Iterator[Target]:
    """Fitting as many simulated references as the HFTC paper has, by the papers' methods."""
    for method in ("its2vec", "hftc"):
        seconds, memory, _ = _fit_simulated(work, "paper", method)
        what = f"`{method}` fit on {_described(work, 'paper')}"
        yield Target(f"{what}: seconds", seconds, "at most", 1800)
        yield Target(f"{what}: peak MB", memory, "at most", 8000)


def _described(work: Workspace, name: str) -> str:
    return f"{work.simulated_size(name)[1]:,} references"


def _fit_simulated(work: Workspace, name: str, method: str) -> tuple[float, float, float]:
    """Seconds, peak megabytes and the artifact's megabytes."""
    cost = work.fit(name, method)
    size = work.classifier(name, method).stat().st_size / 1e6
    print_table(
        f"Fitting `{method}` on a simulated reference, {work.threads} threads",
        ["Species", "References", "Wall (s)", "CPU (s)", "Peak memory (MB)", "Artifact (MB)"],
        [[*work.simulated_size(name), *map(figure, (*cost[:3], size))]],
    )
    return cost.seconds, cost.megabytes, size
