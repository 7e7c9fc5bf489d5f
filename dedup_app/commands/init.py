"""`dedup init`."""

import sys
from io import TextIOWrapper
from typing import Annotated

from typer import Option

from dedup_app.commands.options import IdColumn, Inputs
from dedup_app.process import importing


def init(
    inputs: Inputs,
    id_column: IdColumn = "",
    link: Annotated[bool, Option("--link", help="As for `dedup run`.")] = False,
    config: Annotated[str, Option(metavar="FILE", help="Read the inputs as its sources tables say.")] = "",
) -> None:
    """Print what a run would infer, as a config file to edit."""
    with importing():
        from dedup_core.config.settings import Config, parse_config, read_settings
        from dedup_core.query.inferred import inferred_config

    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # TOML is UTF-8, whatever the system's encoding.
    sources = parse_config(read_settings(config), config).sources if config else {}
    sys.stdout.write(inferred_config(inputs, Config(id=id_column or None, link=link, sources=sources)))
