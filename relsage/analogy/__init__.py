"""SME, MAC/FAC and SAGE: matching, retrieving and generalizing structured cases."""

from typing import TYPE_CHECKING

from relsage.lazy import lazy_exports

if TYPE_CHECKING:
    from relsage.analogy.batch import CaseBatch as CaseBatch
    from relsage.analogy.case import Case as Case
    from relsage.analogy.inference import Inference as Inference
    from relsage.analogy.item import Item as Item
    from relsage.analogy.library import CaseLibrary as CaseLibrary
    from relsage.analogy.library import Reminding as Reminding
    from relsage.analogy.mapping import Correspondence as Correspondence
    from relsage.analogy.mapping import Mapping as Mapping
    from relsage.analogy.pools import Pools as Pools
    from relsage.analogy.retrieval import Retrieved as Retrieved
    from relsage.analogy.settings import MatchSettings as MatchSettings
    from relsage.analogy.settings import RetrievalSettings as RetrievalSettings
    from relsage.analogy.settings import SageSettings as SageSettings
    from relsage.analogy.sexpr import Expression as Expression
    from relsage.analogy.sexpr import read_terms as read_terms
    from relsage.analogy.sme import match as match
    from relsage.analogy.sme import match_scores as match_scores
    from relsage.analogy.sme import self_scores as self_scores
    from relsage.analogy.vocabulary import Functor as Functor
    from relsage.analogy.vocabulary import Vocabulary as Vocabulary

# Loaded on first use, so that importing one module of this package loads no other.
_HOMES = {
    "Case": "case",
    "CaseBatch": "batch",
    "CaseLibrary": "library",
    "Correspondence": "mapping",
    "Expression": "sexpr",
    "Functor": "vocabulary",
    "Inference": "inference",
    "Item": "item",
    "Mapping": "mapping",
    "MatchSettings": "settings",
    "Pools": "pools",
    "Reminding": "library",
    "RetrievalSettings": "settings",
    "Retrieved": "retrieval",
    "SageSettings": "settings",
    "Vocabulary": "vocabulary",
    "match": "sme",
    "match_scores": "sme",
    "read_terms": "sexpr",
    "self_scores": "sme",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
