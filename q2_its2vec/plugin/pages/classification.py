"""The page of summarize-classification."""

import numpy as np
import pandas as pd
from plotly.colors import make_colorscale, sample_colorscale

from q2_its2vec.core.step5_naming.stops import Stop
from q2_its2vec.core.step5_naming.table import (
    CANDIDATES,
    CONFIDENCE,
    COVERAGE,
    FEATURE_ID,
    IDENTITY,
    NEAREST,
    NEAREST_NAME,
    STOP_REASON,
    TAXON,
)
from q2_its2vec.core.summaries.depth import (
    ABUNDANCE,
    FEATURES,
    GROUP,
    NAMED_TO,
    Depths,
    group_new_species,
)
from q2_its2vec.core.taxonomy.tree import UNASSIGNED
from q2_its2vec.plugin.pages.bars import bars, histogram, percent_bars, with_values
from q2_its2vec.plugin.pages.figures import BLUE, BLUES, GREY, INK, ORANGE, SKY, VERMILION, YELLOW
from q2_its2vec.plugin.pages.page import Page

_SHALLOW_TO_DEEP = make_colorscale([VERMILION, ORANGE, YELLOW, "#C6E3F0", SKY, BLUE, BLUES[-1][1]])
_TAXA_SHOWN = 15
_NOTABLE_GAP = 0.15
_SAMPLES_A_VIEW = 40
_LEADING_COLUMNS = [
    FEATURE_ID,
    ABUNDANCE,
    NAMED_TO,
    STOP_REASON,
    IDENTITY,
    COVERAGE,
    CONFIDENCE,
    TAXON,
    NEAREST_NAME,
    CANDIDATES,
    NEAREST,
]
_SHARES = {f"{weight} (%)": 1 for weight in (FEATURES, ABUNDANCE)}
_DECIMALS = {IDENTITY: 1, COVERAGE: 1, ABUNDANCE: 0}


def classification_page(depths: Depths, new_species_identity: float) -> Page:
    """Show how deep the features were named, and list those that need a closer look."""
    page = Page(
        "Classification summary",
        "How deep the features were named, why their names stop, and which deserve a closer look. "
        "Placeholders such as 'unidentified' and the codes of species hypotheses are no names.",
    )
    new = depths.likely_new(new_species_identity)
    species = depths.levels[depths.species]
    reached = depths.reached().loc[species]
    facts = {"Features": f"{len(depths.features):,}"}
    facts[f"Features named to {species}"] = f"{reached[FEATURES]:.1f}%"
    if ABUNDANCE in reached:
        facts[f"Abundance named to {species}"] = f"{reached[ABUNDANCE]:.1f}%"
    if depths.has_hypothesis.any():
        unnamed = depths.has_hypothesis & (depths.depths < depths.species)
        facts["Features with a species hypothesis"] = f"{depths.has_hypothesis.sum():,}"
        facts["Of those, with no species name"] = f"{unnamed.sum():,}"
    if new is not None:
        groups = group_new_species(depths.features[new], new_species_identity).nunique()
        facts[f"Likely new species, in {new.sum():,} features"] = f"{groups:,}"
    page.facts(facts | {UNASSIGNED: f"{(depths.depths == 0).sum():,}"})

    _add_depths(page, depths)
    if depths.samples is not None:
        _add_samples(page, depths.samples, _level_colours(depths))
    _add_reasons(page, depths, new_species_identity if new is not None else None)
    if novelty := depths.novelty():
        _add_novelty(page, *novelty)
    _add_lists(page, depths, new, new_species_identity)
    return page


def _level_colours(depths: Depths) -> pd.Series:
    # Counted from the deep end, so that a lone rank is dark too.
    shades = np.linspace(1, 0, len(depths.levels) - 1)[::-1].tolist()
    return pd.Series([GREY, *sample_colorscale(_SHALLOW_TO_DEEP, shades)], depths.levels)


def _add_depths(page: Page, depths: Depths) -> None:
    page.section("Depth of names")
    figure = bars(depths.reached(), [BLUE, ORANGE], "Named to this rank or deeper (%)", "group")
    figure["layout"]["xaxis"]["range"] = [0, 100]
    page.figure("depth", with_values(figure, ".1f"), "The share whose names reach each rank.")
    ending = depths.by_level().add_suffix(" ending here")
    table = ending.join(depths.reached().add_suffix(" here or deeper (%)"))
    decimals = {column: int(column not in ending) for column in table}
    table = table.rename_axis("Rank").reset_index()
    page.table("depth-by-rank", table, "Depth of names, by rank", decimals, folded=True)

    colours = _level_colours(depths)
    views = {
        f"{weight} by {name}": bars(totals, colours[totals.columns].tolist(), weight, rank=name)
        for weight in depths.weights
        for rank, name in enumerate(depths.taxonomy.rank_names[: depths.species - 1])
        if len(totals := depths.by_taxon(rank, weight).head(_TAXA_SHOWN)) > 1
    }
    if views:
        caption = f"The largest taxa ({_TAXA_SHOWN} at most), coloured by the deepest rank named."
        page.views("depth-by-taxon", views, caption, chooser="Show")


def _add_samples(page: Page, samples: pd.DataFrame, colours: pd.Series) -> None:
    page.section("Samples")
    used = samples.loc[:, samples.any()]
    views = {
        f"{first + 1} to {min(first + _SAMPLES_A_VIEW, len(used))}": percent_bars(
            used.iloc[first : first + _SAMPLES_A_VIEW],
            colours[used.columns].tolist(),
            "Abundance (%)",
        )
        for first in range(0, len(used), _SAMPLES_A_VIEW)
    }
    caption = "Each sample's reads, coloured by the deepest rank named."
    page.views("samples", views, caption, chooser="Samples")
    caption, decimals = "Abundance by sample and deepest rank", dict.fromkeys(samples, 0)
    page.table("depth-by-sample", samples.reset_index(), caption, decimals, folded=True)


def _add_reasons(page: Page, depths: Depths, identity: float | None) -> None:
    page.section("Why names stop")
    features = depths.features
    if STOP_REASON not in features:
        page.note(
            "This classification does not say why its names stop. The output of this plugin's "
            "classify does; that of classify-sklearn and other classifiers does not."
        )
        return
    colours = _level_colours(depths)
    totals = {weight: depths.by_reason(weight) for weight in depths.weights}
    views = {
        weight: bars(table, colours[table.columns].tolist(), weight)
        for weight, table in totals.items()
    }
    caption = "Why each lineage ends where it does, coloured by the deepest rank named."
    if depths.has_hypothesis.any():
        caption += " For a feature with a species, the reason says why it has no hypothesis."
    page.views("reasons", views, caption, chooser="Count")
    page.table("stop-reasons", _reason_table(totals), "What the reasons mean", _SHARES)
    if identity is None:
        return
    groups = {
        level: (features.loc[features[NAMED_TO] == level, IDENTITY].dropna().to_numpy(), colour)
        for level, colour in colours.items()
    }
    edges = np.arange(np.floor(features[IDENTITY].clip(0, 95).min()), 101)
    figure = histogram(groups, edges, "Identity to the nearest reference (%)", FEATURES)
    line = {"color": INK, "width": 1, "dash": "dot"}
    figure["layout"]["shapes"] = [
        {"type": "line", "x0": identity, "x1": identity, "y1": 1, "y0": 0, "yref": "paper"}
        | {"line": line}
    ]
    caption = (
        "How close the nearest reference is, coloured by the deepest rank named. Left of the "
        "dotted line, a feature without a species is listed as likely new."
    )
    page.figure("identities", figure, caption)


def _reason_table(totals: dict[str, pd.DataFrame]) -> pd.DataFrame:
    sums = pd.DataFrame({weight: table.sum(axis=1) for weight, table in totals.items()})
    sums = sums.loc[totals[FEATURES].index]
    table = (100 * sums / sums.sum()).add_suffix(" (%)")
    table.insert(0, FEATURES, sums[FEATURES].astype(int))
    meanings = {stop.value: stop.meaning for stop in Stop}
    return table.assign(Meaning=table.index.map(meanings)).rename_axis(STOP_REASON).reset_index()


def _add_novelty(page: Page, estimated: float, assumed: float) -> None:
    page.section(
        "Share of new species",
        "A confidence rests on an assumed share of features whose species the reference lacks. The "
        "estimate weighs the evidence of every named feature, so it also counts new species that "
        "are too like a reference to be listed below. With few features it stays near the "
        "assumption.",
    )
    page.facts({"Estimated": f"{estimated:.0%}", "Assumed": f"{assumed:.0%}"})
    if abs(estimated - assumed) > _NOTABLE_GAP:
        page.note(
            f"Confidences at species are likely too {'high' if estimated > assumed else 'low'} for "
            "this sample. To fit them to it, classify with --p-novelty estimate."
        )


def _add_lists(page: Page, depths: Depths, new: pd.Series | None, identity: float) -> None:
    features = depths.features
    leading = [column for column in _LEADING_COLUMNS if column in features]
    features = features[list(dict.fromkeys([*leading, *features]))]
    if ABUNDANCE in features:
        features = features.sort_values(ABUNDANCE, ascending=False, kind="stable")

    def add(name: str, chosen: pd.Series, caption: str) -> None:
        if chosen.any():
            page.table(name, features.loc[chosen], caption, _DECIMALS)
        else:
            page.note("There are none.")

    species = depths.levels[depths.species]
    if new is None:
        page.section("Likely new species")
        page.note(
            "This classification holds no identities, so a new species cannot be told from a tie "
            f"or a short read. Listed here is every named feature that stops short of {species}."
        )
        add("short-of-species", depths.short_of_species(), f"Features not named to {species}")
    else:
        page.section(
            "Likely new species",
            f"Features that are named, but not to {species}, and whose nearest reference is less "
            f"than {identity:g}% identical. They are new to this reference, which is not to say "
            "new to science; sequencing errors look the same. Chimeras, unnamed hypotheses and "
            "poorly covered reads are left out. Features count as one species if they share that "
            "reference and are about as far from it, which tends to count too few.",
        )
        _add_new_species(page, features.loc[new], identity)
    page.section(UNASSIGNED, "Features with no name at any rank.")
    add("unassigned", pd.Series(depths.depths == 0), "Unassigned features")
    page.section("All features")
    page.table("features", features, "Every feature with its evidence", _DECIMALS, folded=True)


def _add_new_species(page: Page, features: pd.DataFrame, identity: float) -> None:
    if features.empty:
        page.note("There are none.")
        return
    features = features.copy()
    features.insert(1, GROUP, group_new_species(features, identity))
    groups = features.groupby(GROUP)
    table = groups.first().filter([FEATURE_ID, IDENTITY, NEAREST_NAME, NEAREST, TAXON])
    table.insert(0, FEATURES, groups.size())
    if ABUNDANCE in features:
        table.insert(1, ABUNDANCE, groups[ABUNDANCE].sum())
    table = table.sort_values(ABUNDANCE if ABUNDANCE in table else FEATURES, ascending=False)
    caption = "Likely new species, each with its leading feature"
    page.table("new-species-groups", table.reset_index(), caption, _DECIMALS)
    page.table("likely-new-species", features, "All their features", _DECIMALS, folded=True)
