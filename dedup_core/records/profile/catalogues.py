"""Tell a catalogue, in which many things share a name, from a ledger, in which one thing has many rows.

A column differs between namesakes in both. But one that tells them apart agrees less often than between strangers,
since a catalogue lists each thing once. And where it does list a thing twice, the rows agree on several columns that
have nothing else to do with each other.
"""

from collections.abc import Iterator, Sequence, Set
from itertools import combinations
from typing import NamedTuple

import numpy as np

from dedup_core.base.arrays import Flags, Hashes
from dedup_core.base.hashing import MISSING, combine
from dedup_core.base.roles import Kind, Role
from dedup_core.records.profile.agreement import FEWEST_PAIRS, SELECTIVE, Agreement, rows_that_agree, word_overlaps
from dedup_core.records.profile.column import MANY, MOST, NEARLY_ALL, SOME, Column, chance_of
from dedup_core.records.profile.headers import Hint
from dedup_core.records.profile.namesakes import Namesakes
from dedup_core.records.profile.steadiness import STEADY
from dedup_core.records.profile.subject import Subject, names_identify

_FEWEST_VARIANTS, _PAIRS_PER_NAME = 5, 1.6
"""With fewer values, or fewer rows for each name, a column may label the lists that were pooled."""
_WITH_YEAR = r".*(19|20)\d\d.*"
_WEAK = (Role.CATEGORY, Role.CODE, Role.TITLE)
"""A difference in these counts for little, unless they are known to tell things apart."""
_MAY_TELL = (*_WEAK, Role.LIST, Role.PLACE, Role.QUANTITY, Role.ID_NUMBER, Role.ORGANISATION)
_EXACT = (Role.DATE, Role.YEAR, Role.QUANTITY, Role.CODE, Role.ID_NUMBER, Role.POSTCODE, Role.CATEGORY)
"""Other values may be much alike between copies, and yet never equal."""
_OF_ONE_SUBJECT = (Role.ADDRESS, Role.PLACE, Role.LATITUDE)
_MOST_COMPARED = 12


class Catalogue(NamedTuple):
    """What the columns of a catalogue are. All are empty if the rows show no sign of being one."""

    variants: Set[Column] = frozenset()
    """Each tells namesakes apart by itself, as a material or a bank's branch does."""
    of_things: Set[Column] = frozenset()
    """These describe the thing, however much they look like a transaction's."""
    of_entries: Set[Column] = frozenset()
    """These differ between two entries of one thing."""
    undecided: Sequence[Column] = ()
    """Namesakes differ in these, and nothing shows whether they are one thing."""


def read_catalogue(roles: dict[Column, Role], subject: Subject, fixed: Set[Column], namesakes: Namesakes) -> Catalogue:
    """What a lone source's namesakes show about its columns, other than the `fixed`."""
    columns = [column for column in roles if column not in (*fixed, *subject.columns)]
    if not (columns and _may_be_several(subject, namesakes)):
        return Catalogue()
    usual = {column: namesakes.agreement(column, namesakes.all_pairs) for column in columns}
    may_tell = [column for column in columns if _may_tell(column, roles[column])]
    identified = names_identify(roles, subject)
    if at_one_place := _at_one_place(roles, subject, namesakes):  # A house has flats, but a shop has many services.
        may_tell = [column for column in may_tell if column.digit_share > MOST and not identified]
    variants = {column for column in may_tell if usual[column].below_chance} or _tell_together(may_tell, namesakes)
    if at_one_place or any(column.header.of_transaction for column in roles):  # The lines of an invoice are alike too.
        return Catalogue(variants)
    own = [column for column in columns if column.header.of_maker or not column.header.of_other_party]
    varying = [column for column in own if _varies(usual[column], namesakes)]
    weak = [column for column in varying if column in may_tell and roles[column] in _WEAK]
    among_copies = _among_copies(varying, usual, roles, namesakes)
    # So few names are those of sorts of things. To merge by them would find nothing that sorting does not.
    of_sorts = not identified and subject.party is not None and subject.party.lead.few_values
    variants = variants or (set(weak) if of_sorts else _surest(weak, among_copies))
    of_things = _of_things(varying, among_copies, namesakes)
    exact = [column for column in varying if roles[column] in _EXACT and column not in variants]
    of_entries = {column for column in exact if column in among_copies and among_copies[column] < SOME}
    return Catalogue(variants, of_things, of_entries, () if variants or of_things or identified else exact)


def _of_things(varying: list[Column], among_copies: dict[Column, float], namesakes: Namesakes) -> set[Column]:
    """Those on which copies agree. If namesakes have other makers, so are those on which no copies could be judged."""
    other_makers = any(_names_other_makers(column, namesakes) for column in varying)
    return {column for column in varying if (among_copies[column] > STEADY if column in among_copies else other_makers)}


def _surest(columns: list[Column], among_copies: dict[Column, float]) -> set[Column]:
    """The two on which copies agree most. Each further one would part the copies that differ in it."""
    sure = [column for column in columns if among_copies.get(column, 0) > NEARLY_ALL]
    return set(sorted(sure, key=lambda column: -among_copies[column])[:2])


def _varies(agreement: Agreement, namesakes: Namesakes) -> bool:
    return agreement.pairs > MANY * namesakes.all_pairs.shape[1] and agreement.share < STEADY


def _names_other_makers(column: Column, namesakes: Namesakes) -> bool:
    """A ledger gives one work one author, though it may spell the name in many ways. A few "editors" are staff."""
    if not (column.header.of_maker or (column.header.of_creator and not column.few_values)):
        return False
    overlaps = word_overlaps(*namesakes.words(column, namesakes.few_pairs))
    return bool(overlaps.sum() < MANY * len(overlaps))


def _may_be_several(subject: Subject, namesakes: Namesakes) -> bool:
    """Whether things of one name are many."""
    if not subject.party or subject.kind is Kind.PEOPLE:
        return False
    many = namesakes.few_pairs.shape[1] >= _PAIRS_PER_NAME * len(np.unique(namesakes.names))
    return bool(many and namesakes.all_pairs.shape[1] >= 3 * FEWEST_PAIRS)


def _at_one_place(roles: dict[Column, Role], subject: Subject, namesakes: Namesakes) -> bool:
    """Whether namesakes mostly share an address or a town, and others do not."""
    places = (
        column
        for column, role in roles.items()
        if column not in subject.columns and role in _OF_ONE_SUBJECT
        if column.distinct > MOST * subject.distinct or column.chance < SELECTIVE
    )
    return any(namesakes.agreement(column, namesakes.few_pairs).kappa > MOST for column in places)


def _may_tell(column: Column, role: Role) -> bool:
    """One subject may have a row for each order, shop, customer or season."""
    if column.header.of_transaction or column.header.of_seller or column.header.of_subject or column.hint is Hint.KEY:
        return False
    numbered = role is Role.POSTCODE and column.hint is None  # Any number of four digits looks like one.
    return (role in _MAY_TELL or numbered) and column.distinct >= _FEWEST_VARIANTS and column.share(_WITH_YEAR) < MOST


def _tell_together(columns: list[Column], namesakes: Namesakes) -> set[Column]:
    """Those that tell namesakes apart two at a time, as a screw's thread and its length do."""
    found = set[Column]()
    columns = [column for column in columns if column.hint is not Role.QUANTITY]
    for pair in combinations(sorted(columns, key=lambda column: -column.chance)[:_MOST_COMPARED], 2):
        first, second = _joined(*map(namesakes.values, pair))[namesakes.all_pairs]
        if Agreement.of(first, second, chance_of(_joined(*(column.hashes for column in pair)))).below_chance:
            found.update(pair)
    return found


def _joined(first: Hashes, second: Hashes) -> Hashes:
    return np.where((first == MISSING) | (second == MISSING), MISSING, combine(first, second))


def _among_copies(
    varying: list[Column], usual: dict[Column, Agreement], roles: dict[Column, Role], namesakes: Namesakes
) -> dict[Column, float]:
    """How far the columns in which namesakes mostly differ agree between the few that are copies, if any are."""
    pairs = namesakes.all_pairs
    compared = [column for column in varying if roles[column] not in (Role.LATITUDE, Role.LONGITUDE)]
    compared = sorted(compared, key=lambda column: -usual[column].kappa)[:_MOST_COMPARED]
    agree = {column: namesakes.agree(column, pairs) for column in compared}
    signs = [(key, other) for key in compared for other in _given_by(key, agree[key], compared, usual, namesakes)]
    # Rows with one reference and one date are the lines of a document.
    references = {key for key, other in signs if roles[key] is Role.ID_NUMBER and roles[other] is Role.DATE}
    signs = [pair for pair in signs if references.isdisjoint(pair)]
    found = {}
    for column in varying if signs else ():
        # Copies that were found by their agreeing on a column do not show how often they do.
        copies = [agree[key] & agree[other] for key, other in signs if column not in (key, other)]
        copies = copies or [agree[key] for key, other in signs if other is column]
        copies = copies or [agree[key] & agree[other] for key, other in signs]
        agreement = namesakes.agreement(column, pairs[:, np.any(copies, axis=0)])
        if agreement.pairs >= FEWEST_PAIRS:
            found[column] = agreement._replace(chance=usual[column].share).kappa
    return found


def _given_by(
    key: Column, on_key: Flags, columns: list[Column], usual: dict[Column, Agreement], namesakes: Namesakes
) -> Iterator[Column]:
    """The columns that a name and the `key` together give, though neither does alone. That is a sign of copies."""
    sharing = np.array(rows_that_agree(namesakes.values(key)))
    strangers = sharing[:, np.not_equal(*namesakes.names[sharing])]
    for other in (column for column in columns if column is not key):
        both = namesakes.agreement(other, namesakes.all_pairs[:, on_key])
        # Strangers who share a key that hardly recurs are copies with a slip in the name.
        by_key = namesakes.agreement(other, strangers).share * (key.distinct < MOST * key.count)
        alone = max(usual[other].share, by_key)
        if both.pairs >= FEWEST_PAIRS and alone < MOST and both._replace(chance=alone).kappa > STEADY:
            yield other
