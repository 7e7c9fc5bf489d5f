import pyarrow as pa
import pytest

from dedup_core.base.errors import InputError
from dedup_core.config.settings import parse_config
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.sources import Source, find_sources
from dedup_core.stages.read import read
from dedup_core.store.job import Job


class InputFolder:
    """A folder with a store in it, and short ways to read inputs."""

    def __init__(self, folder):
        self.folder, self.store = folder, (folder / "store").as_posix()

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def job(self, *inputs, part_rows=250_000, config=None, **options):
        given = isinstance(inputs[0], Source)
        sources = inputs if given else find_sources([str(text) for text in inputs], store=self.store)
        settings = {"layout": {"part_rows": part_rows}, "sources": {"records": options}} | (config or {})
        return Job(store=self.store, sources=sources, config=parse_config(settings))

    def read(self, *inputs, **settings):
        return Rows(read(self.job(*inputs, **settings)))

    def values(self, *inputs, **settings):
        return self.whole(self.read(*inputs, **settings).originals).to_pylist()

    def refusal(self, *inputs, **settings):
        with pytest.raises(InputError) as caught:
            self.read(*inputs, **settings)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    @staticmethod
    def whole(view):
        """All parts of `rows.originals`, `rows.text` or `rows.identity`."""
        return pa.concat_tables([view(part) for part in range(len(view.__self__.parts))])


@pytest.fixture
def desk(tmp_path):
    return InputFolder(tmp_path)
