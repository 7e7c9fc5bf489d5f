"""Updates that resolve only the records which their changes can reach.

The usual stages run on a working set alone: `publish.deltas` says what that is, and how the version is read. Before a
run that resolves the whole table again, the version is *filled in*, and so becomes a full one.
"""
