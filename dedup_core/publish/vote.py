"""The default golden rule: the value that most of an entity's records hold, in its best spelling."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Bytes, Flags, Hashes, Ints, kernel, order_of, owners_of, runs_of
from dedup_core.base.hashing import buffers_of, combine, hash_text, is_ascii, text_from
from dedup_core.base.take import take_values
from dedup_core.publish.columns import Column
from dedup_core.publish.members import Members

_STOP, _NINE = b".9"


def fold(text: pa.Array) -> pa.Array:
    """Text without its case and spacing.

    >>> fold(pa.array([" Orla  VENN", "ÉVA"], pa.large_string())).to_pylist()
    ['orlavenn', 'éva']
    """
    text = text if is_ascii(text) else pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    return text_from(*_fold_ascii(*buffers_of(text)))


def most_frequent(members: Members, own: Column, candidates: Ints) -> Ints:
    """Of candidates with a filled cell, those that hold their entity's winning spelling.

    A tied vote goes to the fullest record, so that the parts of an address stay together, unless another of the tied
    values spells that record's value out ("Ines" for "I", "Street" for "St").
    """
    text = take_values(members.text(own), candidates)
    folded = fold(text)
    owners, values = members.owner[candidates], hash_text(folded)
    rivals, merit = disagree(owners, values), np.zeros(len(candidates), np.int64)
    blank = members.is_blank(own, candidates[rivals], text.filter(rivals))
    merit[rivals] = np.where(blank, 0, _votes(owners[rivals], values[rivals]))
    leading = np.flatnonzero(members.are_best(candidates, merit))
    winners = _spell_out(*buffers_of(folded), leading, runs_of(owners[leading]))
    won = np.flatnonzero(values == np.repeat(values[winners], np.diff(runs_of(owners))))

    spellings, merit = hash_text(text)[won], np.zeros(len(won), np.int64)
    rivals = disagree(owners[won], spellings)
    merit[rivals] = 8 * _votes(owners[won[rivals]], spellings[rivals]) + _neatness(text.take(won[rivals]))
    return members.narrow(candidates[won], merit)


def disagree(owners: Ints, values: Hashes) -> Flags:
    """For values grouped by their owner: whether the owner has more than one distinct value.

    >>> disagree(np.array([0, 0, 1, 1, 1]), np.array([7, 7, 7, 7, 8], np.uint64)).tolist()
    [False, False, True, True, True]
    """
    divided = np.zeros(owners.max(initial=0) + 1, np.bool_)
    divided[owners[1:][(owners[1:] == owners[:-1]) & (values[1:] != values[:-1])]] = True
    return divided[owners]


def _votes(owners: Ints, values: Hashes) -> Ints:
    """For each value, how many of its entity's values equal it."""
    ballots = combine(values, owners.view(np.uint64))
    order = order_of(ballots)
    offsets = runs_of(ballots[order])
    votes = np.empty(len(order), np.int64)
    votes[order] = np.diff(offsets)[owners_of(offsets)]
    return votes


def _neatness(text: pa.Array) -> Ints:
    """Up to 7: plain spacing counts most, then not being all capitals, then not being all small letters."""
    spaced = np.asarray(pc.match_substring_regex(text, r"^[\s\pZ]|[\s\pZ]$|[\s\pZ]{2}"))
    upper, lower = np.asarray(pc.utf8_is_upper(text)), np.asarray(pc.utf8_is_lower(text))
    neatness: Ints = 4 * ~spaced + 2 * ~upper + ~lower
    return neatness


@kernel
def _fold_ascii(offsets: Ints, data: Bytes) -> tuple[Ints, Bytes]:
    ends, folded = np.zeros(len(offsets), np.int64), np.empty(len(data), np.uint8)
    size = np.uint64(0)
    for value in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[value]), np.uint64(offsets[value + 1])):
            byte = data[at]
            folded[size] = byte + 32 * (65 <= byte <= 90)
            size += np.uint64(byte > 32)
        ends[value + 1] = size
    return ends, folded[:size]


@kernel
def _spell_out(offsets: Ints, data: Bytes, values: Ints, runs: Ints) -> Ints:
    """For each run of values: the longest that holds the first one's characters in order, but for full stops."""
    winners = np.empty(len(runs) - 1, np.int64)
    for run in range(len(winners)):
        best = short = values[runs[run]]
        for value in values[runs[run] : runs[run + 1]]:
            if offsets[value + 1] - offsets[value] > offsets[best + 1] - offsets[best]:
                wanted = offsets[short]
                for at in range(offsets[value], offsets[value + 1]):
                    if wanted < offsets[short + 1] and data[at] == data[wanted]:
                        wanted += 1
                        if wanted < offsets[short + 1] and data[wanted] == _STOP and data[at] > _NINE:  # Not "1.5".
                            wanted += 1
                if wanted == offsets[short + 1]:
                    best = value
        winners[run] = best
    return winners
