"""`dedup serve`."""

import os
import secrets

from dedup_app.commands.options import Port, Store
from dedup_app.process import importing
from dedup_app.terminal import say
from dedup_core.base.errors import InputError

_SHORTEST_TOKEN = 16


def serve(store: Store, port: Port = 0) -> None:
    """Look up and add records over HTTP. The token is DEDUP_TOKEN, or else a new one."""
    given = os.environ.get("DEDUP_TOKEN")
    if given and not (len(given) >= _SHORTEST_TOKEN and given.isascii()):
        raise InputError(f"DEDUP_TOKEN needs {_SHORTEST_TOKEN} ASCII characters or more; unset it to have one made")
    with importing():
        from dedup_app.service.app import service
        from dedup_app.serving import serving
        from dedup_core.query.lookup.index import open_index

    index, token = open_index(store, follow=True), given or secrets.token_urlsafe(24)
    with serving(service(index, token), port) as (address, server):
        say(f"Serving version {index.version.number} at {address}, described at {address}/docs")
        say("The token is that of DEDUP_TOKEN." if given else f"Authorization: Bearer {token}")
        server.join()
