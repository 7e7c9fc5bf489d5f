"""Real processes and sockets to break."""

import asyncio
import os
import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import pytest

FULL = bool(os.environ.get("DEDUP_TEST_FULL"))
on_request = pytest.mark.skipif(not FULL, reason="slow; set DEDUP_TEST_FULL=1")


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def eventually(condition, seconds=300, pause=0.2):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return value


def await_progress(process, words):
    """Read a running command's progress up to the line that holds these words."""
    assert any(words in line for line in process.stderr), f"the run ended before {words!r}"


def all_gone(processes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(is_gone, processes))


class Relay:
    """A TCP relay to an HTTP endpoint, which can refuse connections for a while."""

    swallowed = 0
    """So many of the next connections are accepted, and never answered."""

    def __init__(self, endpoint):
        self._target, [self._port], self._writers = urlsplit(endpoint), free_ports(1), set()
        self.endpoint = f"http://127.0.0.1:{self._port}"
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def __enter__(self):
        self._await(self._open())
        return self

    def __exit__(self, *error):
        self._await(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def refuse(self, seconds):
        self._await(self._close())
        time.sleep(seconds)
        self._await(self._open())

    def _await(self, work):
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _open(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", self._port)

    async def _close(self):
        self._server.close()
        while self._writers:
            self._writers.pop().transport.abort()

    async def _relay(self, reader, writer):
        if self.swallowed:
            self.swallowed -= 1
            self._writers.add(writer)
            return
        far_reader, far_writer = await asyncio.open_connection(self._target.hostname, self._target.port)
        self._writers |= {writer, far_writer}
        await asyncio.gather(self._pipe(reader, far_writer), self._pipe(far_reader, writer))

    @staticmethod
    async def _pipe(reader, writer):
        with suppress(OSError):
            while content := await reader.read(1 << 16):
                writer.write(content)
                await writer.drain()
        writer.close()
