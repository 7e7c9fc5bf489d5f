"""Updates that resolve only the records which their changes can reach.

The usual stages run on a working set alone: `publish.deltas` says what that is, and how the version is read. A run that
resolves the whole table again starts from the version's merged rows and ids, and so compacts it.
"""
