"""Entity ids as users see them.

Inside the pipeline an id is a 64-bit hash, of one of the entity's first records and of the generation that issued it.
"""

import re
from binascii import unhexlify

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import MISSING, buffers_of, text_from

_WIDTH = 17


def spell(entities: Hashes) -> pa.Array:
    """The text of each id, which sorts as the numbers do. `MISSING` becomes null.

    The leading letter keeps a spreadsheet from taking an id for a number.

    >>> spell(np.array([0xC0FFEE, 0], np.uint64)).to_pylist()
    ['e0000000000c0ffee', None]
    """
    digits = entities.astype(">u8").tobytes().hex().encode()
    letters = np.empty((len(entities), _WIDTH), np.uint8)
    letters[:, 0] = ord("e")
    letters[:, 1:] = np.frombuffer(digits, np.uint8).reshape(-1, _WIDTH - 1)
    text = text_from(np.arange(0, letters.size + 1, _WIDTH, dtype=np.int64), letters.reshape(-1))
    return text if entities.all() else text.take(pa.array(np.arange(len(entities)), mask=entities == MISSING))


def parse(entity_id: str) -> np.uint64:
    """The id that this text spells.

    >>> hex(parse("e0000000000c0ffee"))
    '0xc0ffee'
    """
    if not re.fullmatch("e[0-9a-f]{16}", entity_id):
        raise InputError(f"{entity_id!r} is not an entity id; one is the letter e and 16 hexadecimal digits")
    return np.uint64(int(entity_id[1:], 16))


def parse_all(spelled: pa.Array | pa.ChunkedArray) -> Hashes:
    """The ids that `spell` was given, if none was missing."""
    offsets, letters = buffers_of(spelled)
    digits = letters[offsets[0] : offsets[-1]].reshape(-1, _WIDTH)[:, 1:]
    return np.frombuffer(unhexlify(digits.tobytes()), ">u8").astype(np.uint64)
