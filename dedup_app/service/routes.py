"""What the service answers. These docstrings and descriptions are its OpenAPI schema."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field

from dedup_app.service.publisher import Publisher
from dedup_core.base.errors import InputError
from dedup_core.query.lookup.index import Index

router = APIRouter()


async def _index(request: Request) -> Index:
    index: Index = request.app.state.index
    return index


_Index = Annotated[Index, Depends(_index)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")

    record: dict[str, Any] = Field(min_length=1, description="The values, by the names of their columns.")


class Query(_Body):
    top: int = Field(5, ge=1, le=100, description="The most entities to list.")
    threshold: float | None = Field(None, ge=0, le=1, description="The lowest score to list; by default the run's.")


class NewRecord(_Body):
    source: str | None = Field(None, description="The source that it belongs to, if the store has several.")


class Member(BaseModel):
    source: str
    record_id: str
    values: dict[str, str]


class Match(Member):
    entity_id: str
    score: float
    agreed: list[str] = Field(description="The fields that are the same once cleaned.")
    differed: list[str] = Field(description="The fields that both have, and that are not.")


class Matches(BaseModel):
    matches: list[Match] = Field(description="Each entity by its best record, best first.")


class Added(BaseModel):
    entity_id: str
    source: str
    record_id: str
    new_entity: bool = Field(description="Whether this request made the entity.")


class Entity(BaseModel):
    entity_id: str = Field(description="The id that it has now.")
    records: list[Member]
    golden: dict[str, str] | None = Field(description="As of the last version; null if no version has the entity yet.")


class Status(BaseModel):
    version: int
    waiting: int = Field(description="The added records that no version holds yet.")


@router.post("/lookup")
def look_up(query: Query, index: _Index) -> Matches:
    """Find the entities that a record matches. Nothing is saved."""
    found = index.lookup(query.record, top=query.top, threshold=query.threshold)
    return Matches(matches=[Match.model_validate(match, from_attributes=True) for match in found])


@router.post("/records", responses={409: {"description": "The store has other values under this id."}})
def add_a_record(new: NewRecord, index: _Index, request: Request) -> Added:
    """Save a record, and answer with its entity id. Sending it again changes nothing, so a retry is safe."""
    added = index.add(new.record, source=new.source)
    publisher: Publisher = request.app.state.publisher
    publisher.consider()
    return Added(**added._asdict())


@router.get(
    "/entities/{entity_id}",
    responses={404: {"description": "No entity has had this id."}, 410: {"description": "Its records are gone."}},
)
def get_an_entity(entity_id: str, index: _Index) -> Entity:
    """An entity's records and golden record. An id that a merge retired leads to the entity that took it over."""
    try:
        entity = index.entity(entity_id)
    except InputError as error:
        raise HTTPException(404, str(error)) from None
    if entity is None:
        raise HTTPException(410, f"the records of entity {entity_id} are gone")
    return Entity.model_validate(entity, from_attributes=True)


@router.get("/status")
def get_the_status(index: _Index) -> Status:
    """The version that answers come from."""
    index.refresh()
    return Status(version=index.version.number, waiting=index.waiting)
