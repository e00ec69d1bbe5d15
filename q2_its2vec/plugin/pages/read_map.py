"""The page of embed-map."""

from typing import Any

import numpy as np
import pandas as pd

from q2_its2vec.core.reference.reference import Reference
from q2_its2vec.core.step5_naming.table import FEATURE_ID, TAXON
from q2_its2vec.core.summaries.makeup import readable_name
from q2_its2vec.core.summaries.read_map import RegionMap
from q2_its2vec.core.taxonomy.tree import species_rank
from q2_its2vec.plugin.pages.figures import COLOURS, GREY, INK, Figure, label, taxon_label
from q2_its2vec.plugin.pages.page import Page

# Black is kept for the reads' outlines.
_PALETTE = COLOURS[:-1]
_AXIS = {"showticklabels": False, "ticks": "", "showgrid": False, "mirror": True, "linecolor": GREY}


def map_page(
    maps: list[RegionMap], reference: Reference, lineages: pd.Series, n_reads: int
) -> Page:
    """Draw each map. `lineages` are the classifier's, by ID, for the rows that the maps number."""
    page = Page(
        "Reads among references",
        "A t-SNE map of k-mer vectors, on which each read is compared with the same spacer of the "
        "references. Neighbours on the map have similar vectors; distances between clusters, and "
        "their sizes, mean little.",
    )
    mapped = sum(len(region.reads) for region in maps)
    shown = len({row for region in maps for row in region.references.tolist()})
    page.facts(
        {
            "Reads drawn": f"{mapped:,} of {n_reads:,}",
            "References drawn": f"{shown:,} of {len(reference.nodes):,}",
        }
    )
    if len(lineages) < n_reads:
        page.note(
            f"A random {len(lineages):,} of the reads were taken. To see others, filter the reads "
            "or raise max_reads."
        )
    if mapped < len(lineages):
        page.note(
            "Some reads are on no map: they hold no k-mer that the embedding knows, cover a spacer "
            "that the references lack, or are unassigned and cover what no named read does."
        )
        rows = [row for region in maps for row in region.reads.tolist()]
        absent = lineages.drop(lineages.index[rows]).reset_index()
        page.table("unmapped", absent, "Reads that are on no map", folded=True)
    taxonomy = reference.taxonomy
    node_of = {taxonomy.lineage(node): node for node in range(len(taxonomy))}
    for number, region in enumerate(maps, 1):
        points = _points(region, reference, lineages)
        page.section(region.region)
        caption = (
            f"Reads (diamonds, n = {len(region.reads):,}), coloured by the name that the "
            f"classifier gives them, among references (dots, n = {len(region.references):,}): the "
            "nearest to each read, then a random sample. Hover for names, drag to zoom, and click "
            "the legend to hide a taxon, the reads or the references."
        )
        views = _views(points, points[TAXON].map(node_of).to_numpy(), reference)
        page.views(f"map-{number}", views, caption, chooser="Colour by")
        page.table(f"points-{number}", points, "The points of this map", folded=True)
    return page


def _points(region: RegionMap, reference: Reference, lineages: pd.Series) -> pd.DataFrame:
    ids, lineage = reference.sequences.ids, reference.taxonomy.lineage
    reads = {
        FEATURE_ID: lineages.index[region.reads],
        "Kind": "read",
        **dict(zip("xy", region.read_points.T, strict=True)),
        TAXON: lineages.to_numpy()[region.reads],
        "Nearest by vector": [ids[row] for row in region.nearest],
        "Cosine": region.similarities,
    }
    references = {
        FEATURE_ID: [ids[row] for row in region.references],
        "Kind": "reference",
        **dict(zip("xy", region.reference_points.T, strict=True)),
        TAXON: [lineage(node) for node in reference.nodes[region.references]],
    }
    return pd.concat([pd.DataFrame(reads), pd.DataFrame(references)], ignore_index=True)


def _views(points: pd.DataFrame, nodes: np.ndarray, reference: Reference) -> dict[str, Figure]:
    """A view for each rank; the one that makes best use of the colours comes first."""
    taxonomy = reference.taxonomy
    is_read = (points["Kind"] == "read").to_numpy()
    named = zip(points["Kind"], points[FEATURE_ID], nodes, strict=True)
    hover = [
        f"<b>{label(readable_name(taxonomy, node))}</b><br>{kind.capitalize()} {label(name)}"
        for kind, name, node in named
    ]
    points = points.assign(hover=hover)
    views, merits = {}, {}
    for rank, name in enumerate(taxonomy.rank_names[: species_rank(taxonomy.rank_names) + 1]):
        taxa = taxonomy.ancestors[nodes, rank]
        # The taxa with most reads get the colours; references only break ties.
        sizes = np.bincount(taxa[taxa >= 0], np.where(is_read, len(taxa), 1)[taxa >= 0])
        top = np.argsort(-sizes, kind="stable")[: min(len(_PALETTE), np.count_nonzero(sizes))]
        groups = [(taxon_label(taxonomy.name(node), name), taxa == node) for node in top]
        groups += [("Other", (taxa >= 0) & ~np.isin(taxa, top)), (f"No {label(name)}", taxa < 0)]
        colours = [*_PALETTE[: len(top)], GREY, "white"]
        views[name] = _figure(points, is_read, groups, colours, name)
        merits[name] = sum(members.sum() for _, members in groups[1 : len(top)])
    first = max(merits, key=merits.__getitem__)
    return {first: views[first], **views}


def _figure(
    points: pd.DataFrame,
    is_read: np.ndarray,
    groups: list[tuple[str, np.ndarray]],
    colours: list[str],
    rank: str,
) -> Figure:
    # Of the markers under the pointer plotly names the smallest, counting any below 6 as 6.
    size = float(np.clip(260 / np.sqrt(len(points)), 6.5, 9))
    dot = {"size": size + 0.1, "opacity": 0.4}
    diamond = {"size": size, "symbol": "diamond", "line": {"color": INK, "width": 1}}
    traces: list[dict[str, Any]] = []
    for kind, chosen, marker in (("Reference", ~is_read, dot), ("Read", is_read, diamond)):
        # Grey and white go underneath.
        for (name, members), colour in reversed(list(zip(groups, colours, strict=True))):
            rows = points[members & chosen]
            outline = {"line": {"color": GREY, "width": 0.8}} if colour == "white" else {}
            traces.append(
                _markers(rows["x"], rows["y"], {**outline, **marker, "color": colour})
                | {"hovertext": rows["hover"].tolist(), "meta": [name, kind], "showlegend": False}
            )
    swatch = {"size": 12, "symbol": "square", "line": {"color": GREY, "width": 0.8}}
    key = [
        (name, {**swatch, "color": colour})
        for (name, members), colour in zip(groups, colours, strict=True)
        if members.any()
    ]
    key += [
        ("Reference", {"size": 7, "color": INK}),
        ("Read", {**diamond, "size": 9, "color": INK}),
    ]
    for name, marker in key:
        entry = {"name": name, "meta": [name], "showlegend": True}
        traces.append(_markers([np.nan], [np.nan], marker) | entry)
    layout = {
        "width": 920,
        "height": 700,
        "margin": {"l": 40, "r": 210, "b": 40},
        "legend": {
            "title": {"text": f"<b>{label(rank.capitalize())}</b>"},
            "itemdoubleclick": False,
        },
        "xaxis": _axis("t-SNE 1", points["x"]),
        "yaxis": _axis("t-SNE 2", points["y"]),
    }
    return {"data": traces, "layout": layout}


def _axis(title: str, places: pd.Series) -> dict[str, Any]:
    # A set range keeps the points in place when some are hidden.
    margin = 0.04 * (places.max() - places.min())
    span = [places.min() - margin, places.max() + margin]
    return {**_AXIS, "title": {"text": title}, "range": span}


def _markers(x: Any, y: Any, marker: dict[str, Any]) -> dict[str, Any]:
    x, y = np.round(np.array([x, y], float), 2).tolist()
    return {"type": "scatter", "mode": "markers", "hoverinfo": "text", "x": x, "y": y} | {
        "marker": marker
    }
