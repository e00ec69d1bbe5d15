"""The page of inspect-reads."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from q2_its2vec.core.step5_naming.table import (
    CANDIDATES,
    CONFIDENCE,
    COVERAGE,
    FEATURE_ID,
    IDENTITY,
    NO_REFERENCE,
    STOP_REASON,
    STRAND,
    TAXON,
    rank_column,
)
from q2_its2vec.core.summaries.explanation import explain
from q2_its2vec.core.summaries.inspection import HIT_COLUMNS, NAME, PERCENTAGES, Part
from q2_its2vec.core.summaries.makeup import readable_name
from q2_its2vec.core.taxonomy.tree import Taxonomy
from q2_its2vec.plugin.pages.page import Page

_DECIMALS = dict.fromkeys(PERCENTAGES, 1)
_CAPTION = (
    "Identity and coverage are percentages of the read's spacers; a difference in 5.8S counts too. "
    "A reference 'counts only as' a higher taxon where the hits around it name the read better. "
    "In the alignment a dot is the read's base, a dash a gap, and a blank not compared. Lower case "
    "fits only by an ambiguity code. Places are those of the read turned forward."
)


def inspection_page(
    answers: pd.DataFrame, inspected: Iterable[list[Part]], notes: Sequence[str] = ()
) -> Page:
    """Show one read at a time, given the classification and each of its reads' parts."""
    page = Page(
        "Reads and their references",
        "Each read's layout, its nearest species, and the bases in which they differ from it.",
    )
    for note in notes:
        page.note(note)
    taxonomy, nodes = Taxonomy.build(answers[TAXON].tolist())
    listed = answers.reset_index()
    listed.insert(1, NAME, [readable_name(taxonomy, node) for node in nodes])
    hits: list[dict[str, Any]] = []
    cards, sentences = [], []
    for answer, parts in zip(listed.to_dict("records"), inspected, strict=True):
        sentences.append(explain(answer, parts))
        cards.append(_card(answer, sentences[-1]))
        for number, part in enumerate(parts, 1):
            cards[-1]["parts"].append(_panel(part, len(hits)))
            hits += [{FEATURE_ID: answer[FEATURE_ID], "Part": number, **hit} for hit in part.hits]
    page.read_cards("read", cards, _CAPTION, hits="hits", chooser="reads")

    page.section("All reads", "Click a row to see its read above.")
    table = listed[[FEATURE_ID, NAME, CONFIDENCE, STOP_REASON, IDENTITY, COVERAGE]]
    page.table("reads", table.assign(Why=sentences), "Reads", _DECIMALS)
    every_hit = pd.DataFrame(hits, columns=[FEATURE_ID, "Part", *HIT_COLUMNS])
    every_hit = every_hit.astype(dict.fromkeys(PERCENTAGES, float))
    page.table("hits", every_hit, "The leading references of every read", _DECIMALS, folded=True)
    return page


def _card(answer: dict[str, Any], sentence: str) -> dict[str, Any]:
    opening = rank_column("").removesuffix(")")
    by_rank = [
        f"{column.removeprefix(opening)[:-1]} {value:.2f}"
        for column, value in answer.items()
        if column.startswith(opening) and value
    ]
    facts = {
        "Lineage": answer[TAXON],
        CONFIDENCE: ", ".join(by_rank),
        CANDIDATES: answer[CANDIDATES],
        STRAND: answer[STRAND],
    }
    return {
        "id": answer[FEATURE_ID],
        "name": answer[NAME],
        "why": sentence,
        "facts": {name: text for name, text in facts.items() if text and text != NO_REFERENCE},
        "parts": [],
    }


def _panel(part: Part, first_hit: int) -> dict[str, Any]:
    return {
        "stretches": [
            [name, part.start + start, part.start + end] for name, start, end in part.stretches
        ],
        "hits": list(range(first_hit, first_hit + len(part.hits))),
        "first": part.start + part.first,
        "lines": part.lines,
    }
