"""`dedup review`."""

from dedup_app.commands.options import Port, Store
from dedup_app.process import importing
from dedup_app.terminal import say


def review(store: Store, port: Port = 0) -> None:
    """Review suggestions and entities in a browser, and publish the decisions."""
    with importing():
        from dedup_app.review.server import listening

    with listening(store, port) as (link, server):
        say(f"Review at {link}")
        say("Decisions are saved as you make them. Ctrl-C stops the page.", "dim")
        server.join()
