"""What each stage stores about its output, and the name that it is stored under.

These names and keys are in users' stores, so they are part of the store format, whatever the code calls things. Facts
are plain JSON values. They reach logs and Prefect, so they hold no record values.
"""

from typing import Any, NotRequired, TypedDict


class StageName[F](str):
    """The stored name of a stage whose facts are an `F`."""


class StoredSource(TypedDict):
    name: str
    columns: list[str]
    id_column: str | None
    format: Any
    rows: int
    id_inferred: bool
    notes: list[str]


class ChangeFacts(TypedDict):
    added: int
    changed: int
    unchanged: int
    deleted: int
    not_found: int
    """The records to delete that were not there."""


class ReachFacts(TypedDict):
    taken: int
    closed: bool
    """Whether no other record's entity can depend on these."""


class ChainFacts(TypedDict):
    nodes: int


class PlaceFacts(TypedDict):
    listed: bool
    """Whether a later input than the base's gave the base's records their `input_row`."""


class SpliceFacts(TypedDict):
    """The names of a delta version's artifacts and of its base's, with its summary."""

    base: list[str]
    working: list[str]
    summary: dict[str, Any]


class ReadFacts(TypedDict):
    rows: int
    sources: list[StoredSource]
    parts: list[tuple[int, int, int]]
    """Each part's source, first row and size."""
    tables: list[str]
    rekeyed: NotRequired[bool]
    """Whether some record's key is not the hash of its source and id."""
    unlisted: NotRequired[int]
    """The records that were added one by one, and are in no input."""
    applied: NotRequired[ChangeFacts]
    """The last changes that were made to the rows since they were read."""


class RecognisedSource(TypedDict):
    """What became of a source since the parent version. One that has gone stays, with no rows."""

    name: str
    formerly: str | None
    columns: list[str]
    """Those whose cells the register holds."""
    registered: int
    """Its records, present or not."""
    rows: int
    before: int
    kept: int
    """The records that the parent had too, of which `edited` have other evidence now."""
    edited: int
    displaced: int
    """The rows whose id belonged to another record."""
    in_id_order: bool
    """Whether the ids are whole numbers that rise from row to row, as row numbers do."""
    emptied: list[str]
    """The columns that lost most of their values."""


class RecogniseFacts(TypedDict):
    read: str
    groups: int
    rekeyed: bool
    sources: list[RecognisedSource]


class DecisionFacts(TypedDict):
    same: int
    different: int
    doubted: int
    absent: int
    """Decisions that name a record which is not in the input."""


class UnusedColumn(TypedDict):
    source: str
    column: str
    reason: str


class ProfileFacts(TypedDict):
    fields: dict[str, str]
    """Each field's role."""
    unused: list[UnusedColumn]
    matched: NotRequired[str]
    """What the rows were taken for, and by which columns, as a phrase."""
    other_subject: NotRequired[tuple[str, str | None]]
    """A column that the rows might as well be about, and the kind that would choose it, if one would."""
    recurring_person: NotRequired[str]
    """A column of people who are each in several rows, which are taken for things."""
    recurring_name: NotRequired[tuple[str, list[str]]]
    """A column of names that recur, and those in which their rows differ, if each row may or may not be a thing."""
    distances: NotRequired[dict[str, Any]]
    """The section of the config, if it chose that matcher. Likewise `weighted`."""
    kinds: NotRequired[list[list[Any]]]
    """How each component of the distance reads each of its columns."""
    weighted: NotRequired[dict[str, Any]]


class CleanFacts(TypedDict):
    rows: int
    sizes: list[int]
    """The nodes in each part."""
    by_source: list[int]


class LearnFacts(TypedDict):
    nodes: int
    expected_matches: NotRequired[float]
    rivalry_limits: NotRequired[list[list[float]]]


class RuleFacts(TypedDict):
    rule: str
    pairs: int
    coverage: float
    """The share of likely matches that this rule and those before it cover."""


class SearchFacts(TypedDict):
    rules: list[RuleFacts]
    neighbours: int
    exhaustive: NotRequired[bool]
    estimated_recall: NotRequired[float | None]
    recall_sample: NotRequired[int]


class BlockFacts(TypedDict):
    rules: list[str]
    refined_blocks: dict[str, int]
    possible_pairs: int
    block_pairs: int
    slots: list[int]
    """By bucket, as is `bucket_nodes`."""
    bucket_nodes: list[int]
    parts: int
    ranges: int
    max_block: int
    nodes: NotRequired[str]
    """The name of the `clean` artifact."""
    shards: int


class CompareFacts(TypedDict):
    model: str
    buckets: list[tuple[int, int]]
    """For each piece of the shard, its bucket and the number of buckets."""
    slots: int
    emitted: int
    compared: int


class ScoreFacts(TypedDict):
    compared: int
    emitted: int
    histogram: list[int]


class ClusterFacts(TypedDict):
    entities: int
    suggestions: int
    groups: int
    forced: int
    model: str
    clustered: int
    """The nodes whose clusters could not be recalled from the parent version."""
    regrouped: NotRequired[bool]
    """Whether the members were put back as an earlier version had them, whatever their scores say."""


class StoredLineage(TypedDict):
    ids: str
    rows: str
    clusters: str
    base: str | None
    additions: NotRequired[tuple[int, int]]


class IdentifyFacts(TypedDict):
    groups: int
    generation: int
    claims: int
    entities: int
    disturbed: int
    """The entities that merged or split."""
    changes: dict[str, int]
    records: dict[str, int]
    kept: dict[str, int]
    """By source, the records that the parent version had too."""
    lineage: StoredLineage


class TableFacts(TypedDict):
    format: str
    parts: dict[str, int]
    rows: dict[str, int]
    entity_sizes: list[tuple[int, int]]
    """Each size, with its number of entities."""
    overlap: list[tuple[list[str], int]]
    """Each combination of sources, with its number of entities."""
    renamed: dict[str, str]
    unreadable: dict[str, int]
    """By column, the values that its golden rule could not read as a number or a date."""
    views_of: dict[str, str]
    linked: NotRequired[dict[str, int]]
    """By source, if there are several, the records that matched one of another source."""
    entries: NotRequired[str | None]
    """The format of the file of merged references or cards, if the inputs are such."""


class MovesFacts(TypedDict):
    parts: int
    rows: int


class ReportFacts(TypedDict):
    cautions: list[dict[str, str]]


READ = StageName[ReadFacts]("read")
CHANGES = StageName[ChangeFacts]("changes")
REACH = StageName[ReachFacts]("reach")
CHAINS = StageName[ChainFacts]("chains")
PLACE = StageName[PlaceFacts]("place")
SPLICE = StageName[SpliceFacts]("splice")
RECOGNISE = StageName[RecogniseFacts]("recognise")
DECISIONS = StageName[DecisionFacts]("decisions")
PROFILE = StageName[ProfileFacts]("profile")
CLEAN = StageName[CleanFacts]("clean")
LEARN = StageName[LearnFacts]("learn")
SEARCH_RULES = StageName[SearchFacts]("search_rules")
BLOCK = StageName[BlockFacts]("block")
COMPARE = StageName[CompareFacts]("compare")
SCORE = StageName[ScoreFacts]("score")
CLUSTER = StageName[ClusterFacts]("cluster")
IDENTIFY = StageName[IdentifyFacts]("identify")
NUMBER = StageName[ReadFacts]("number")
TABULATE = StageName[TableFacts]("tabulate")
MOVES = StageName[MovesFacts]("moves")
REPORT = StageName[ReportFacts]("report")
