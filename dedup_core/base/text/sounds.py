"""How names sound, whatever language's spelling they were written down in."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Bytes, Floats, Ints, kernel
from dedup_core.base.hashing import buffers_of, text_from
from dedup_core.base.text.scripts import han_as_read

# Longest first. "c" stands for every sound like those of "ship" and "chip".
_SPELLINGS = (
    "shch c,tsch c,szcz c,tch c,sch c,dzh j,chr kr,sh c,ch c,cz c,sz c,zh j,dj j,kh h,gh g,ph f,th t,dh d,ck k,"
    "ts s,tz s,ce se,ci si,cy si,ou u,oo u,ee i,qu k,c k,q k,x ks,w v,y i"
)
_VOWELS = "aeiou"
_NEAR_SOUNDS = {
    0.25: "ji jc sz vu fv ei ou",
    0.4: "ck ch cs jz jg jh hg hk bv fp vo",
    0.55: "lr td kg bp ks ts dz ds tc mn",
}
_CONFUSED_BETWEEN_SCRIPTS = "lr bv fp fh sz jz"
"""Japanese, Korean, Arabic or Hebrew has one letter for each two of these."""
_CLASSES = "bpf kg sczj td lr m n"
"""The consonants that survive a passage through another alphabet. The rest are written or not as it pleases."""


def _rules() -> tuple[Bytes, Bytes]:
    spelled, spoken = zip(*(rule.split() for rule in _SPELLINGS.split(",")), strict=True)
    first, second = (np.array(side, "S5").view(np.uint8).reshape(-1, 5) for side in (spelled, spoken))
    return first, second


def _costs() -> Floats:
    costs = np.ones((128, 128), np.float32)
    costs[np.ix_(list(_VOWELS.encode()), list(_VOWELS.encode()))] = 0.4
    for cost, pairs in _NEAR_SOUNDS.items():
        for first, second in pairs.encode().split():
            costs[first, second] = costs[second, first] = cost
    for sounds, cost in ((_VOWELS + "h", 0.4), ("vj", 0.7), (" ", 0.1)):
        costs[0, list(sounds.encode())] = cost
    np.fill_diagonal(costs, 0)
    return costs


def _costs_between_scripts() -> Floats:
    costs = _costs()
    for first, second in _CONFUSED_BETWEEN_SCRIPTS.encode().split():
        costs[first, second] = costs[second, first] = 0.2
    costs[0, ord("u")] = 0.2  # A syllabary puts it after a consonant that has no vowel.
    return costs


def _classes(classes: str, *, kept: str = "") -> Bytes:
    """For each sound, the first of its class; or 0, if it is in none and is not `kept`."""
    table = np.zeros(256, np.uint8)
    for members in map(str.encode, [*classes.split(), *kept, *" 0123456789"]):
        table[list(members)] = members[0]
    return table


COSTS, COSTS_BETWEEN_SCRIPTS = _costs(), _costs_between_scripts()
"""What it costs to write one sound for another, or in row 0 to leave one out."""
_RULES, _CLASS_OF, _BROAD_SOUND_OF = _rules(), _classes(_CLASSES), _classes(f"{_CLASSES} bv ie uo", kept="ah")
_CONSONANT_OF = _classes("", kept="bcdfghjklmnprstvz")


def sounds_of(folded: pa.Array) -> pa.Array:
    """Romanised text with one letter for each sound. Every word stays a word.

    >>> sounds_of(pa.array(["timoschkewitsch", "tymoshkevich"])).to_pylist()
    ['timockevic', 'timockevic']
    """
    return text_from(*_respell(*buffers_of(han_as_read(folded)), *_RULES))


def consonants_of(sounds: pa.Array) -> pa.Array:
    """The classes of the consonants among some sounds. Arabic and Hebrew write little else.

    >>> consonants_of(sounds_of(pa.array(["muhammad", "mhmd"]))).to_pylist()
    ['mt', 'mt']
    """
    return text_from(*_reduce(*buffers_of(sounds), _CLASS_OF))


def broadly(sounds: pa.Array) -> pa.Array:
    """Sounds with one letter for those that other alphabets do not tell apart.

    >>> broadly(pa.array(["ferdinand", "perutinanto"])).to_pylist()
    ['biltinant', 'bilutinantu']
    """
    return text_from(*_reduce(*buffers_of(sounds), _BROAD_SOUND_OF))


def without_vowels(sounds: pa.Array) -> pa.Array:
    return text_from(*_reduce(*buffers_of(sounds), _CONSONANT_OF))


@kernel
def _respell(offsets: Ints, data: Bytes, spelled: Bytes, spoken: Bytes) -> tuple[Ints, Bytes]:
    out, out_offsets = np.empty(2 * (offsets[-1] - offsets[0]) + 1, np.uint8), np.zeros(len(offsets), np.int64)
    size = 0
    for value in range(len(offsets) - 1):
        at, end = offsets[value], offsets[value + 1]
        while at < end:
            first, taken = size, 0
            for rule in range(len(spelled)):
                while at + taken < end and spelled[rule, taken] == data[at + taken]:
                    taken += 1
                if not spelled[rule, taken]:
                    for sound in spoken[rule]:
                        out[size] = sound
                        size += sound > 0
                    break
                taken = 0
            if not taken:
                out[size], size, taken = data[at] & 127, size + 1, 1
            at += taken
            if size == first + 1 and first > out_offsets[value] and out[first] == out[first - 1] and out[first] > 57:
                size = first
        out_offsets[value + 1] = size
    return out_offsets, out[:size]


@kernel
def _reduce(offsets: Ints, data: Bytes, classes: Bytes) -> tuple[Ints, Bytes]:
    out, out_offsets = np.empty(offsets[-1] - offsets[0], np.uint8), np.zeros(len(offsets), np.int64)
    size = 0
    for value in range(len(offsets) - 1):
        last = 32
        for at in range(offsets[value], offsets[value + 1]):
            if classes[data[at]] and (classes[data[at]] != last or 48 <= last <= 57):
                out[size] = last = classes[data[at]]
                size += 1
        size -= size > out_offsets[value] and last == 32
        out_offsets[value + 1] = size
    return out_offsets, out[:size]
