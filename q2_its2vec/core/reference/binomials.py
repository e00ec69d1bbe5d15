"""A genus and species, from a description such as RefSeq's or a lab's own."""

import re

from q2_its2vec.core.taxonomy.lineages import is_placeholder
from q2_its2vec.core.taxonomy.ranks import prefix_by_ending

_WORD = r"[^\W\d_]+(?:-[^\W\d_]+)*"
# NCBI brackets or quotes a genus that the species is known not to belong to.
_NAME = re.compile(
    rf"[\['\"]?(?P<genus>{_WORD})[\]'\"]?[\s_]+"
    rf"(?P<epithet>(?:(?:cf|aff)\.?[\s_]+)?{_WORD}|spp?(?=\d))(?=$|[\s_.,;:|('\"]|(?<=sp)\d)"
)
_VARIETY = re.compile(rf"[\s_]+(?P<rank>var|subsp)\.[\s_]+(?P<name>{_WORD})")
_NO_EPITHETS = ("clone", "culture", "isolate", "sample", "sect", "strain", "subgen", "voucher")
_LINEAGE_AFTER = re.compile(r"__|tax=|;\s*[A-Z][a-z]+\s*(;|$)")


def binomial_lineage(description: str) -> str:
    """The genus and species that the text begins with, as a lineage; empty if there are none.

    A variety or subspecies other than the typical one is kept, as UNITE does; a strain is not.

    Examples
    --------
    >>> binomial_lineage("[Candida] auris CBS 10913 ITS region; from TYPE material")
    'g__Candida;s__Candida_auris'
    """
    found = _NAME.match(description.strip())
    if not found or _LINEAGE_AFTER.search(description):
        return ""
    genus, epithet = found["genus"], "_".join(found["epithet"].split())
    if not (genus[0].isupper() and genus[1:].islower() and epithet.islower() and len(epithet) > 1):
        return ""
    if epithet in _NO_EPITHETS:
        return ""
    variety = _VARIETY.match(found.string, found.end())
    if variety and variety["name"] != epithet:
        epithet += f"_{variety['rank']}._{variety['name']}"
    # "Helotiales sp." and "Uncultured fungus" name no genus.
    is_genus = not (prefix_by_ending(genus) or is_placeholder(genus.lower()))
    return f"g__{genus if is_genus else ''};s__{genus}_{epithet}"
