"""The words of a product's title whose class depends on the words beside them."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, offsets_of, owners_of
from dedup_core.base.hashing import hash_text
from dedup_core.base.text.qualifiers import ACCESSORIES, TIERS
from dedup_core.model.word_classes import CODE, NOTICE, NUMERAL, SEQUEL, TIER, class_of_units


def classes_in_titles(words: Hashes, classes: Ints, offsets: Ints) -> Ints:
    """The classes of the words of some titles, given those that they have by themselves."""
    owners = owners_of(offsets)

    def among(listed: str) -> Flags:
        return np.isin(words, hash_text(pa.array(listed.split())))

    def after(flags: Flags, step: int = 1) -> Flags:
        """Which words come so many places after a flagged one of their own title."""
        shifted: Flags = np.roll(flags, step) & (np.roll(owners, step) == owners)
        shifted[slice(step) if step > 0 else slice(step, None)] = False
        return shifted

    withs = offsets_of(among("with"))  # After this word, an accessory only comes with the product.
    accessories = among(ACCESSORIES) & (withs[:-1] == withs[offsets[owners]])
    tiers = among(TIERS) & ~after(among("hd"), -1)
    first_tiers = tiers & after(classes & (NUMERAL | CODE) != 0)
    tiers = first_tiers | tiers & after(first_tiers)
    # "24 x 330ml" is a pack of bottles, but "15 pcs" may be all of a set.
    contents = classes & class_of_units("ml", "g", "oz") != 0
    multipacks = (classes & class_of_units("pk") != 0) & ~among("1pk") & (after(contents) | after(contents, -1))
    found: Ints = classes | NOTICE * accessories | TIER * tiers | SEQUEL * multipacks
    return found
