"""A query's prior odds of matching a record are not those of two records of the base."""

from dataclasses import replace

from dedup_core.model.model import Model

_FEWEST_ENTITIES = 50
"""In a smaller base, being one of so few would count for more than the evidence."""


_LIKELIER = 1.0
"""The log-odds by which a query is likelier to have a match than a record of the tables that fitted the model."""


def for_queries(model: Model, entities: int) -> Model:
    """The model for a query that is as likely as not to be one of the entities, and any one equally.

    The learned prior says how many duplicates the base has, which may be none.
    """
    if not (mixture := model.mixture):
        return replace(model, bias=model.bias + max(0, model.strictness) + _LIKELIER * (model.by_rarity is not None))
    priors = mixture.priors.copy()
    priors[: mixture.matching] /= max(_FEWEST_ENTITIES, entities) * priors[: mixture.matching].sum()
    return replace(model, mixture=replace(mixture, priors=priors))
