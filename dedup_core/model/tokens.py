"""The tokens by which fields, and whole records, are found and compared."""

from functools import partial, reduce

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Hashes, frozen, offsets_of
from dedup_core.base.hashing import MISSING, buffers_of, combine, hash_one, hash_spans, hash_text, text_from
from dedup_core.base.roles import Measure, Role
from dedup_core.base.text.letters import first_letters, hash_ends, letter_runs
from dedup_core.base.text.rewrite import substitute
from dedup_core.base.text.sounds import broadly, consonants_of, sounds_of, without_vowels
from dedup_core.base.text.vectors import Tokens, Vectors, vectorise
from dedup_core.base.text.words import Words
from dedup_core.model.levels import measure_of
from dedup_core.model.word_classes import MEASURES, are_fillers, classes_of
from dedup_core.records.profile.schema import Schema

_FUZZY_LETTERS, _FUZZY_LETTERS_OF_TEXT = 500, 100
"""A description has words enough to outweigh a slip, and runs of all its letters would be most of the work."""
_SHORTEST_CODE, _ACRONYM_LETTERS = 4, range(3, 8)
_COMPOSITES = [(Role.YEAR, Role.MONTH, Role.DAY), (Role.GIVEN_NAME, Role.FAMILY_NAME)]
"""Fields whose values are all common on their own, and rare together."""


def field_tokens(text: pa.Array | pa.ChunkedArray, role: Role, *, fuzzy: bool = True) -> list[Tokens]:
    """A field's words and, if `fuzzy`, its runs of three letters, which survive typing slips and lost spaces."""
    words = Words.of(text)
    tokens = [Tokens(words.offsets, words.hashes())]
    if fuzzy:
        start = first_letters(text, _FUZZY_LETTERS_OF_TEXT if role is Role.TEXT else _FUZZY_LETTERS)
        offsets, hashes = letter_runs(start, 3)
        tokens.append(Tokens(offsets, combine(hashes, np.uint64(3))))
    return tokens


def number_tokens(nodes: pa.Table, schema: Schema) -> list[Tokens]:
    """The tokens of those words in titles and text that hold a digit: model numbers, versions, sizes and parts."""
    tokens = []
    for text, field in zip(nodes.columns, schema.fields, strict=False):
        if field.role in (Role.TITLE, Role.TEXT):
            offsets, numbers = Words.of(text).with_digits()
            weight = 1.0 if field.role is Role.TITLE else 0.5
            tokens += [Tokens(some.offsets[offsets], some.hashes, weight) for some in field_tokens(numbers, field.role)]
    return tokens


def code_tokens(nodes: pa.Table, schema: Schema) -> list[Tokens]:
    """The long words that hold a digit, wherever a shop has put them."""
    tokens = []
    for text, field in zip(nodes.columns, schema.fields, strict=False):
        if field.role in (Role.TITLE, Role.TEXT, Role.ID_NUMBER, Role.CODE):
            offsets, words = Words.of(text).with_digits()
            long = np.diff(buffers_of(words)[0]) >= _SHORTEST_CODE
            long &= classes_of(words) & MEASURES == 0
            tokens.append(Tokens(offsets_of(long)[offsets], hash_text(words)[long]))
    return tokens


def sound_tokens(text: pa.ChunkedArray) -> list[Tokens]:
    """Tokens that a name keeps in another spelling or script: its sounds, and its consonants."""
    sounds = sounds_of(text_from(*buffers_of(first_letters(text, _FUZZY_LETTERS))))
    consonants = consonants_of(sounds)
    words = Words.of(consonants)
    spellings = [(sounds, 2), (broadly(sounds), 3), (without_vowels(sounds), 2), (consonants, 3)]
    runs = [
        *(letter_runs(_marked(spelling), length) for spelling, length in spellings),
        (words.offsets, words.hashes()),
    ]
    return [Tokens(offsets, combine(hashes, np.uint64(10 + salt))) for salt, (offsets, hashes) in enumerate(runs)]


def acronym_tokens(text: pa.ChunkedArray) -> list[Tokens]:
    """The initials of a name of a few words, with its fillers and without, each as if it were a word."""
    words, tokens = Words.of(text), []
    for kept in (np.ones(len(words.starts), np.bool_), ~are_fillers(words.hashes())):
        offsets = offsets_of(kept)[words.offsets]
        hashes = hash_spans(frozen(words.data[words.starts[kept]]), offsets[:-1], offsets[1:])
        tokens.append(_single(hashes * np.isin(np.diff(offsets), _ACRONYM_LETTERS)))
    return tokens


def _marked(text: pa.Array) -> pa.Array:
    """So that how a short name starts and ends makes tokens too."""
    return substitute(text, "^.+$", r"^\0$")


def record_vectors(nodes: pa.Table, schema: Schema, idf: Floats) -> Vectors:
    return vectorise(nodes, partial(record_tokens, schema=schema), idf)


def record_tokens(nodes: pa.Table, schema: Schema) -> list[Tokens]:
    """The tokens of whole records. A word is the same token in any field, since values stray between them."""
    tokens = []
    for text, field in zip(nodes.columns, schema.fields, strict=False):
        measure = measure_of(field.role)
        if field.role in (Role.MONTH, Role.DAY, Role.SEX):
            tokens.append(_single(all_present([hash_text(text)], salt=hash_one(field.name))))
        elif measure is Measure.WORDS or measure is Measure.SPELLING:
            own = field_tokens(
                text, field.role, fuzzy=measure is Measure.WORDS and not schema.of_people and not field.two_scripts
            )
            own += sound_tokens(text) if field.by_sound else []
            if field.name == schema.name and field.role is not Role.FULL_NAME:
                tokens += acronym_tokens(text)
            # Descriptions are wordy and lists often partial, so neither may drown a title.
            weight: float | Floats = 0.7 if field.role is Role.TEXT else 1.0
            if field.role is Role.LIST:
                weight = np.minimum(0.5, 1 / np.sqrt(1 + np.diff(own[-1].offsets)))
            tokens += [some._replace(weight=weight) for some in own]
    roles = [field.role for field in schema.fields]
    for composite in _COMPOSITES:
        if {*composite} <= {*roles}:
            tokens.append(_single(all_present([hash_text(nodes[roles.index(role)]) for role in composite])))
    if schema.of_people and Role.DATE in roles:
        # Without these, the neighbours would hold no match that has slips in both its names and its year.
        day, names = hash_ends(nodes[roles.index(Role.DATE)], -4), _COMPOSITES[-1]
        for name, length in ((names[0], -3), (names[1], 3), (names[1], -3)):
            if name in roles:
                tokens.append(_single(all_present([day, hash_ends(nodes[roles.index(name)], length)])))
    return tokens or [_single(np.full(len(nodes), MISSING))]


def all_present(columns: list[Hashes], salt: np.uint64 = MISSING) -> Hashes:
    """One hash of several, which is missing if any of them is."""
    combined = reduce(combine, columns[1:], combine(columns[0], salt))
    for hashes in columns:
        combined *= hashes != MISSING
    return combined


def _single(hashes: Hashes) -> Tokens:
    present = hashes != MISSING
    return Tokens(offsets_of(present), hashes[present])
