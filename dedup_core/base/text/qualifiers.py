"""Words that make a name that of another thing, however common they are."""

NOTICES = "erratum errata corrigendum correction retraction retracted reply response comment addendum supplement"
ACCESSORIES = "replacement refill spare case cover sleeve protector charger compatible"
"""These are to a product what a notice is to a paper."""
CONTRASTS = (
    "north south east west northern southern eastern western northeast northwest southeast southwest n s e w ne nw se "
    "sw northeastern northwestern southeastern southwestern central nord sud est ouest norte sur upper lower "
    "东 東 西 南 北",
    "black white red blue green yellow pink purple orange brown gray grey silver gold navy beige tan violet",
    "small medium large xs xl xxl mini max plus pro lite",
    "men mens women womens boys girls male female kids adult adults children",
    "jr sr junior senior ii iii iv elementary middle high primary secondary",
    "strawberry raspberry blueberry cherry lemon lime mango peach banana coconut vanilla chocolate caramel mint "
    "hazelnut chicken beef salmon lavender",
    "puppy kitten adult senior",
    "aa aaa aaaa",
    "mac windows linux android xbox playstation wii",
    "left right front rear",
    "january february march april june july august september october november december spring summer autumn winter",
)
"""The words of each exclude one another."""
TIERS = "mini max plus pro lite ultra xl"
SEQUELS = f"2 3 4 5 6 7 8 9 {TIERS} decaf diet without north south east west upper lower"
_CONDITIONS = "refurbished renewed reconditioned remanufactured used damaged"
ALL = frozenset(" ".join((NOTICES, ACCESSORIES, *CONTRASTS, SEQUELS, _CONDITIONS)).split())
