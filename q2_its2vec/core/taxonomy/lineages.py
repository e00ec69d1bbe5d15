"""The names in a lineage, and which of them only hold a place."""

import re
from collections.abc import Sequence

# SILVA numbered its ranks, as in D_0__Bacteria.
RANK_PREFIX = r"([A-Za-z]{1,12}|D_\d{1,2})__"
HYPOTHESIS = r"SH\d{5,9}\.\d\d[A-Z]{2}"
_PREFIX = re.compile(RANK_PREFIX)
_COMMA_BEFORE_PREFIX = re.compile(rf",(?=\s*{RANK_PREFIX})")
_HYPOTHESIS = re.compile(HYPOTHESIS)
_INCERTAE_SEDIS = re.compile(
    r"in[cs]ert(ae?|e)[\W_]{0,3}sed[ie]s|(?<![a-z])inc[\W_]{1,3}sed(?![a-z])", re.IGNORECASE
)
_NO_NAME = re.compile(
    r"unidentified|unassigned|unclassified|uncultured|unknown|undetermined|unnamed|unspecified"
    r"|metagenome$|environmental[_ ]sample|(^|[_ .])spp?\.?$|^[\W_]*(n/?a|nan|none|null)?$",
    re.IGNORECASE,
)
# PR2 fills a rank with the name above it and an X.
_FILLER = re.compile(r"_X+$")
# Words that stand in for an epithet, as in "Russula sp. 1", "Russula cf. emetica" and "soil
# fungus". The "sp." of a forma specialis does not.
_OPEN_NAME = re.compile(
    r"(?:^|(?<![_ .]f)(?<![_ .]f\.)[_ .])"
    r"(?:(?i:spp?)\d*|(?i:cf|aff|nr|indet|gen|species)|fungus|fungal|endophyte|bacterium)"
    r"(?![^_ .(-])"
)
_BINOMIAL = re.compile(r"([A-Z][^\W\d_]+(?:-[^\W\d_]+)?)[_ ]([a-z][^\W\d_]{2,}(?:-[^\W\d_]+)*)")


def split_lineage(text: str) -> list[str]:
    """The names from the highest rank down, as spelled, without blanks around them."""
    if "," in text:
        text = _with_semicolons(text)
    names = [name.strip() for name in text.split(";")]
    while len(names) > 1 and not names[-1]:
        names.pop()
    return names


def _with_semicolons(text: str) -> str:
    """Commas part ranks before a prefix, or where several stand in a lineage of no other kind."""
    text = _COMMA_BEFORE_PREFIX.sub(";", text)
    only_commas = text.count(",") > 1 and ";" not in text.rstrip("; ")
    return text.replace(",", ";") if only_commas else text


def tidy_lineage(lineage: str) -> str:
    """The lineage without blanks around its names."""
    return ";".join(split_lineage(lineage))


def rank_prefix(name: str) -> str:
    """The letters before a name's two underscores, in lower case; empty if it has none."""
    prefix = _PREFIX.match(name)
    return prefix[1].lower() if prefix else ""


def bare_name(name: str) -> str:
    """The name without its rank prefix."""
    prefix = _PREFIX.match(name)
    return name[prefix.end() :] if prefix else name


def find_hypothesis(text: str) -> str:
    """The first UNITE species hypothesis in the text; empty if there is none."""
    found = _HYPOTHESIS.search(text)
    return found[0] if found else ""


def is_incertae_sedis(text: str) -> bool:
    """Whether a name, or any name of a lineage, says incertae sedis, however it is spelled."""
    return _INCERTAE_SEDIS.search(text) is not None


def is_placeholder(name: str) -> bool:
    """Whether the name says only that the taxon is not known."""
    bare = bare_name(name)
    if _NO_NAME.search(bare) or _FILLER.search(bare) or is_incertae_sedis(bare):
        return True
    # After a whole binomial such a word takes nothing away: "Russula emetica sp. nov."
    word, binomial = _OPEN_NAME.search(bare), _BINOMIAL.match(bare)
    return word is not None and not (binomial and binomial.end() <= word.start())


def plain_name(name: str) -> str:
    """The name as it compares between databases: no prefix, and blanks for underscores."""
    return bare_name(name).replace("_", " ")


def full_name(names: Sequence[str]) -> str:
    """The plain name that a lineage ends in; a bare epithet, as in EUKARYOME, with its genus."""
    name = plain_name(names[-1])
    return f"{plain_name(names[-2])} {name}" if name[:1].islower() and len(names) > 1 else name


def unaccented(name: str) -> str:
    """Databases differ on the diaeresis, as in Elsinoë."""
    return name.replace("ë", "e").replace("ï", "i")
