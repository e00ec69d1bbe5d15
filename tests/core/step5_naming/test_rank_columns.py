import numpy as np

from q2_its2vec.core.step5_naming.rank_columns import RankColumns
from q2_its2vec.core.taxonomy.tree import Taxonomy


def test_each_name_stands_under_its_rank_whatever_is_missing_above_it():
    lineages = ["k__Fungi;f__Incertae_sedis;g__Aa;sh__SH1", "k__Fungi;g__Bb", "k__Fungi;f__Cc"]
    columns = RankColumns(Taxonomy.build(lineages)[0])(np.array([*lineages, "Unassigned"]))
    assert {rank: " ".join(names) for rank, names in columns.items()} == {
        "Kingdom": "Fungi Fungi Fungi NA",
        "Family": "NA NA Cc NA",
        "Genus": "Aa Bb NA NA",
        "Species_Hypothesis": "SH1 NA NA NA",
    }
