"""Follow an entity id from the version that issued it to the present."""

import numpy as np

from dedup_core.base.arrays import column, find
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import MISSING, range_of
from dedup_core.publish.entity_ids import parse, spell
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IdentifyFacts


def resolve_id(ids: Artifact[IdentifyFacts], entity_id: str) -> str | None:
    """The id that now stands for one that was ever issued: itself, its successor, or None if its records are gone."""
    entity = np.array([parse(entity_id)])
    while True:
        register = ids.read(f"register-{range_of(entity, ids.facts['groups'])[0]}")
        position = find(column(register, "entity"), entity)
        if position[0] < 0:
            raise InputError(f"no entity has had the id {entity_id!r}; the ids are in the entities table")
        successor = column(register, "successor")[position]
        if successor[0] in (entity[0], MISSING):
            current: str | None = spell(successor)[0].as_py()
            return current
        entity = successor
