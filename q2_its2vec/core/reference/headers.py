"""The accession and the lineage in a FASTA header, as each database writes them."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from q2_its2vec.core.reference.binomials import binomial_lineage
from q2_its2vec.core.taxonomy.lineages import (
    HYPOTHESIS,
    RANK_PREFIX,
    find_hypothesis,
    rank_prefix,
    split_lineage,
)
from q2_its2vec.core.taxonomy.ranks import PREFIX_OF_RANK, USUAL_PREFIXES

_STATUS = r"re[fp]s(?:_singleton)?"
_HYPOTHESIS_ENDING = re.compile(rf"((?<!_)_)?{HYPOTHESIS}$")
# UNITE's labels: the general release's, the QIIME release's, the USEARCH release's, and the first
# with underscores for its bars.
_UNITE_ACCESSIONS = [
    re.compile(rf"^[^|]*\|([^|\s]+)\|[^|]*\|{_STATUS}$"),
    re.compile(rf"^{HYPOTHESIS}_(\S+)_{_STATUS}$"),
    re.compile(rf"^([^|\s]+)\|{HYPOTHESIS}$"),
    re.compile(rf"_([A-Z]{{2}}_[\d.]+|[^_\s]+)_{HYPOTHESIS}_{_STATUS}_?$"),
]
_SINTAX = re.compile(r"(?:^|[;\s])tax=([^;]*)")
_SINTAX_RANK = re.compile(r"(?:^|,)\s*([a-z]):")
_RDP = re.compile(r"\sLineage=")
# PR2's fields before the lineage differ between its releases.
_BETWEEN_BARS = re.compile(r"\|((?:Eukaryota|Bacteria|Archaea|Fungi)(?::\w+)?(?:\|[^|;]*){2,})$")
_FIRST_PREFIX = re.compile(rf"(?:^|[|;\s]){RANK_PREFIX}")
_TOP_PREFIXES = ("d", "k")
_END_OF_LINEAGE = re.compile(r"[|\t]")
_DIGIT = re.compile(r"\d")


class Header(NamedTuple):
    """What a header says. DADA2's have no accession; the lineage is empty if none was found."""

    accession: str
    lineage: str


def parse_header(header: str) -> Header:
    """Read a header without its ``>``; a species hypothesis anywhere in it becomes the last rank.

    Examples
    --------
    >>> parse_header("AB000001;tax=k:Fungi,p:Ascomycota;")
    Header(accession='AB000001', lineage='k__Fungi;p__Ascomycota')
    """
    label, lineage = _divide(header.strip())
    if not lineage:
        label, lineage = _divide_binomial(header)
    names = _ranked_names(lineage)
    if not any(names):
        return Header(_accession(label), "")
    if hypothesis := find_hypothesis(header):
        names = _with_hypothesis(names, hypothesis)
    return Header(_accession(label), ";".join(names))


def _divide(header: str) -> tuple[str, str]:
    """The label and the lineage."""
    if sintax := _SINTAX.search(header):
        lineage = _SINTAX_RANK.sub(r";\1__", sintax[1].replace("\t", " ").rstrip(", "))
        # A semicolon for a comma would cost the ranks after it.
        whole = lineage.startswith(";") and not _SINTAX_RANK.match(header[sintax.end() + 1 :])
        return header[: sintax.start()].partition(";")[0], lineage[1:] if whole else ""
    if rdp := _RDP.search(header):
        return _divide_rdp(header[: rdp.start()], header[rdp.end() :])
    if "__" not in header and (bars := _BETWEEN_BARS.search(header)):
        return header.partition("|")[0], bars[1].replace("|", ";")
    if first := _FIRST_PREFIX.search(header):
        label = header[: first.start(1)].rstrip()
        # Before a lower rank and a semicolon stands a name without its prefix, not a label.
        if ";" not in (label.removesuffix(";") if first[1] in _TOP_PREFIXES else label):
            return label.rstrip("|;"), _up_to_next_field(header[first.start(1) :])
    return _divide_bare(header)


def _divide_rdp(description: str, lineage: str) -> tuple[str, str]:
    """Each name is followed by its rank, and the species stands in the description."""
    fields = [field.strip(' "') for field in lineage.split(";")]
    ranked = zip(fields[::2], fields[1::2], strict=False)
    names = [f"{PREFIX_OF_RANK[rank]}__{name}" for name, rank in ranked if rank in PREFIX_OF_RANK]
    label, binomial = _divide_binomial(description.partition(";")[0])
    genus, _, species = binomial.partition(";")
    return label, ";".join([*names, species] if names[-1:] == [genus] else names)


def _divide_binomial(header: str) -> tuple[str, str]:
    label, description, *_ = (*header.split(None, 1), "", "")
    return label, "" if "__" in label or "tax=" in label else binomial_lineage(description)


def _divide_bare(header: str) -> tuple[str, str]:
    """The label and a lineage whose first name has no prefix."""
    head, semicolon, tail = header.partition(";")
    if "\t" in head:
        label, _, lineage = header.partition("\t")
        return label, _up_to_next_field(lineage) if semicolon else ""
    if "|" in head:
        label, _, top = head.rpartition("|")
    elif len(words := head.split(None, 1)) == 2:
        label, top = words
    elif _DIGIT.search(head):
        label, (top, semicolon, tail) = head, tail.partition(";")
    else:
        label, top = "", head
    # GenBank's descriptions and USEARCH's annotations have semicolons too.
    is_lineage = semicolon and len(top.split()) == 1 and "=" not in top + tail
    return label, _up_to_next_field(f"{top};{tail}") if is_lineage else ""


def _up_to_next_field(text: str) -> str:
    """The lineage that the text begins with; nothing if the cut would lose ranks."""
    lineage, *rest = _END_OF_LINEAGE.split(text, maxsplit=1)
    return "" if rest and (";" in rest[0].rstrip("; ") or "__" in rest[0]) else lineage


def _accession(label: str) -> str:
    label = label.strip()
    for pattern in _UNITE_ACCESSIONS:
        if found := pattern.search(label):
            return found[1]
    return label.split(None, 1)[0] if label else ""


@lru_cache(maxsize=1 << 16)
def _ranked_names(lineage: str) -> tuple[str, ...]:
    return _without_gaps(tuple(split_lineage(lineage)))


def _without_gaps(names: tuple[str, ...]) -> tuple[str, ...]:
    """Put an empty name at each rank left out, since QIIME 2 counts levels by position."""
    filled = list(names[:1])
    for above, name in pairwise(names):
        filled += [*_between(rank_prefix(above), rank_prefix(name)), name]
    return tuple(filled)


def _between(upper: str, lower: str) -> list[str]:
    ranks = ("d" if upper == "d" else "k", *USUAL_PREFIXES[1:])
    if upper not in ranks or lower not in ranks:
        return []
    return [f"{prefix}__" for prefix in ranks[ranks.index(upper) + 1 : ranks.index(lower)]]


def _with_hypothesis(names: tuple[str, ...], hypothesis: str) -> tuple[str, ...]:
    *higher, last = names
    prefix = rank_prefix(last)
    if last == hypothesis or (prefix == "sh" and find_hypothesis(last)):
        return names
    if prefix == "sh":
        return (*higher, f"sh__{hypothesis}")
    # The USEARCH release appends the hypothesis to the species' name.
    last = _HYPOTHESIS_ENDING.sub("", last).rstrip()
    if prefix:
        return (*higher, last, *_between(prefix, "sh"), f"sh__{hypothesis}")
    return (*higher, last, *[""] * (len(USUAL_PREFIXES[1:]) - len(names)), hypothesis)
