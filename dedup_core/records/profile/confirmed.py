"""Columns that looked like a transaction's or another party's, and that another source shows to be the subject's."""

from dedup_core.base.roles import Role
from dedup_core.records.profile.candidate import Candidate
from dedup_core.records.profile.counterparts import Counterparts
from dedup_core.records.profile.equivalents import same_years
from dedup_core.records.profile.parts import is_part

_DATED = {Role.YEAR, Role.DATE}
_HELD = 0.25


def confirmed(left_out: list[Candidate], likely: Counterparts) -> list[Candidate]:
    """Those whose values the counterparts have too. The counterparts were found without them."""
    kept = [own for source in likely.sources for own in source]
    return [own for own in left_out if any(_holds(other, own, likely) for other in kept if other.source != own.source)]


def _holds(other: Candidate, own: Candidate, likely: Counterparts) -> bool:
    if {own.role, other.role} == _DATED:
        return same_years(own, other, likely)
    if (likely.share_within(own, other) or 0) > _HELD:
        return True
    return (other.is_name or other.role is Role.VARIANT) and is_part(own, other, likely)
