"""What a user asks of one run, whether on the command line or in Prefect's form."""

import csv
import re
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.config.settings import Config, parse_config, read_settings
from dedup_core.inputs.sources import find_sources, without_passwords
from dedup_core.stages.pipeline import STAGES
from dedup_core.storage.location import absolute, open_store
from dedup_core.store.guards import setting_names
from dedup_core.store.job import Job
from dedup_core.store.leases import leased
from dedup_core.store.start import LEARNING_STAGES, start

STAGE_NAMES = [str(stage.name) for stage in STAGES]
NOTHING = "nothing"


@dataclass(frozen=True)
class Request:
    """Flat, plain values. Those that are empty, false or None leave the choice to the config file or the data."""

    inputs: list[str]
    store: str
    id_column: str = ""
    link: bool = False
    index_only: bool = False
    config_file: str = ""
    labels_file: str = ""
    format: str = ""
    threshold: float | None = None
    review_threshold: float | None = None
    retrain: bool = False
    recompute_from: str = NOTHING
    dry_run: bool = False
    allow_missing: bool = False
    max_changed: float | None = None
    scheduler: str = ""
    columns: str = ""
    kind: str = ""
    no_export: bool = False

    def without_secrets(self) -> Self:
        """The request, safe to pass to Prefect. In this process its databases still open."""
        refuse_keys(self.store, self.config_file, self.labels_file)
        return replace(self, inputs=without_passwords(self.inputs))

    @property
    def stale_stages(self) -> list[str]:
        """The stages to compute even if the store holds their results."""
        if self.recompute_from == NOTHING:
            return []
        if self.recompute_from not in STAGE_NAMES:
            raise InputError(f"no stage {self.recompute_from!r}; {suggest(self.recompute_from, STAGE_NAMES)}")
        return STAGE_NAMES[STAGE_NAMES.index(self.recompute_from) :]

    @property
    def pin_reads_records(self) -> bool:
        """Whether `pin` opens labels or a database, so that its errors may quote a record."""
        return bool(self.labels_file) or names_a_database(self.inputs)

    def pin(self) -> Job:
        """Fingerprint the inputs, and fix the state of the store that the run starts from."""
        config, store = self._config(), absolute(self.store)
        retrain = self.retrain or any(stage in LEARNING_STAGES for stage in self.stale_stages)
        with leased(open_store(store, create=True)) if names_a_database(self.inputs) else nullcontext():
            sources = find_sources(self.inputs, store=store)
            return start(
                store,
                sources,
                config,
                labels=self.labels_file or None,
                retrain=retrain,
                configured=bool(self.config_file),
                options=setting_names(self._options()),
            )

    def _config(self) -> Config:
        settings = read_settings(self.config_file) if self.config_file else {}
        if self.config_file:
            parse_config(settings, self.config_file)  # Alone first, so that an error names the right culprit.
        for name, given in self._options().items():
            settings[name] = settings.get(name, {}) | given if isinstance(given, dict) else given
        return parse_config(settings, "options")

    def _options(self) -> dict[str, Any]:
        """The settings that were given outside the config file."""
        return _given(
            id=self.id_column or None,
            link=self.link or None,
            index_only=self.index_only or None,
            kind=self.kind or None,
            columns=_listed(self.columns) or None,
            thresholds=_given(merge=self.threshold, review=self.review_threshold) or None,
            output=_given(format=self.format or None) or None,
            guards=_given(allow_missing=self.allow_missing or None, max_changed=self.max_changed) or None,
        )


def refuse_keys(*urls: str) -> None:
    if any(re.match(r"\w+://[^/]*@", url) for url in urls):
        raise InputError("an s3:// URL must not hold keys; put them in the usual AWS settings")


def names_a_database(inputs: list[str]) -> bool:
    return any(re.search(r"(?<!s3)://", text) for text in inputs)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _listed(names: str) -> list[str]:
    """Names between commas. One that holds a comma is written in double quotes."""
    return [name.strip() for row in csv.reader([names], skipinitialspace=True) for name in row if name.strip()]
