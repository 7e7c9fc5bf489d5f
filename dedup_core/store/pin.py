"""The state of the store that a run starts from."""

from pydantic import BaseModel, ConfigDict

from dedup_core.inputs.changes import Changes


class Lineage(BaseModel):
    """The names of an `identify` artifact and of all that it was made from."""

    model_config = ConfigDict(frozen=True)

    ids: str
    rows: str
    clusters: str
    base: str | None
    """The `identify` artifact whose ids it carried over, or its own name if a delta version gave them."""
    additions: tuple[int, int] = (0, 0)
    """The added records whose entity ids it took up, as in `Pin`."""


class KnownSource(BaseModel):
    model_config = ConfigDict(frozen=True)

    inferred_id: str | None
    """Its id column, if that was chosen by its name."""
    evidence: tuple[str, ...]
    telling: tuple[str, ...]
    """The columns of evidence in which strangers seldom agree."""


class Known(BaseModel):
    """The parent's records: the names of its `read` and `recognise` artifacts, and how it took each source."""

    model_config = ConfigDict(frozen=True)

    rows: str
    recognised: str | None
    """None for a version of the first release."""
    rekeyed: bool
    sources: dict[str, KnownSource]
    unlisted: int = 0
    """How many were added one by one, and are in no input."""
    is_working_set: bool = False
    """Whether they are only those that an update reaches. Most of the table then has its ids as before."""


class Update(BaseModel):
    model_config = ConfigDict(frozen=True)

    rows: str
    """The name of the parent's rows as it published them, with any entity numbers that it gave out."""
    changes: Changes


class Pin(BaseModel):
    model_config = ConfigDict(frozen=True)

    parent: int | None = None
    """The version that was current."""
    lineage: Lineage | None = None
    """Where the parent's ids are, and how to make them again."""
    known: Known | None = None
    same_rows: bool = False
    """Whether the run takes the rows of `known`, and reads no input."""
    update: Update | None = None
    """The changes to the parent's rows, if the run is an update and reads no other input."""
    on_delta: bool = False
    """Whether the parent is a delta version. All that is said of its artifacts is then true of its base's."""
    additions: tuple[int, int] = (0, 0)
    """How many entries of the journal of added records the parent holds, and how many this run's version does."""
    restores: int | None = None
    """The earlier version whose rows, ids and model the run starts from, in place of the parent's."""
    learned: dict[str, str] = {}
    """The names of the parent's `profile`, `learn` and `search_rules` artifacts, if its model is to be kept."""
    compared: tuple[str, ...] = ()
    """The names of the parent's `compare` artifacts, whose scores need not be worked out again."""
    decisions: int = 0
    """How many entries the decision log held."""
    standing: str = ""
    """A hash of the decisions that stood. Unlike the count, it is the same again when a decision is withdrawn."""
    imports: int = 0
    """How many labels files had been imported."""
    trial_labels: bool = False
    """Whether the run has new labels. They wait beside its lease, and join the log only if it is published."""
    retrain: bool = False
    """Whether the user asked for a new model."""
    configured: bool = True
    """Whether a config was given."""
    options: tuple[str, ...] = ()
    """The settings that were given as options, such as `thresholds.merge`."""
    lease: str | None = None
    """The name of the file that tells `prune` of this run."""
