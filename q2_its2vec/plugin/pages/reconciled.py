"""The section of a classifier's summary on the taxa that its fit reconciled."""

import pandas as pd

from q2_its2vec.core.taxonomy.reconciliation import Reconciliation
from q2_its2vec.plugin.pages.page import Page


def add_reconciled(page: Page, reconciliation: Reconciliation) -> None:
    """List the moves, if there were any."""
    if reconciliation.moves:
        page.section(
            "Reconciled taxa",
            "These names stood under more than one lineage, with like sequences. Each was fitted "
            "as one taxon, under the lineage that most of its references have.",
        )
        columns = ["Rank", "Name", "References moved", "From", "To"]
        moves = pd.DataFrame(list(reconciliation.moves), columns=columns)
        page.table("reconciled-taxa", moves, "Moves, from the highest rank down")
