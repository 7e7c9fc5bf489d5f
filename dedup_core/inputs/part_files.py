"""The text files of a folder may be parts of one table, of which only the first has a header, or none does."""

from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.delimited import first_rows
from dedup_core.inputs.header import find_header, fold_name
from dedup_core.inputs.listing import PART_NAME
from dedup_core.inputs.row_kinds import has_column_word, is_record
from dedup_core.inputs.sources import Source

_FILES_COMPARED = 3


def options_for_parts(source: Source, options: SourceOptions) -> tuple[SourceOptions, tuple[str, ...]]:
    """Options under which every part keeps its first record, and a note if they are not the user's own.

    One short part says little of whether it has a header. Parts that begin differently say that they have none.
    """
    if len(source.files) < 2 or not source.is_delimited or options.names or options.header_row is not None:
        return options, ()
    files = source.files[:_FILES_COMPARED]
    try:
        delimiters, heads = zip(*(first_rows(file, options) for file in files), strict=True)
        first, *others = (find_header(head, None) for head in heads)
    except InputError:  # Reading the file will say so, with its name.
        return options, ()
    if any(len(other.names) != len(first.names) for other in others):
        return options, ()
    rows, tops = [row for head in heads for row in head], [head[0] for head in heads]
    are_records = [is_record(top, rows) for top in tops]
    shared = {"delimiter": delimiters[0]}
    if first.row == 1 and not are_records[0] and all(are_records[1:]):
        return options.model_copy(update=shared | {"names": tuple(first.names)}), ("only the first file has a header",)
    unlike = len({tuple(map(fold_name, top)) for top in tops}) == len(tops) and not any(map(has_column_word, tops))
    if all(are_records) or (unlike and all(PART_NAME.search(file.url) for file in files)):
        note = "the files have no header, so the columns are numbered; `names` can name them"
        return options.model_copy(update=shared | {"header_row": 0}), (note,)
    return options, ()
