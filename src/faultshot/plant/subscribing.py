"""Following an MQTT broker, and adding each of its messages to a plant exactly once.

A message is acknowledged only after it is stored, so the broker sends again whatever a kill cut
short. The plant knows such a reading by its time and its contents.
"""

import json
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from faultshot.atomic import write_atomically
from faultshot.errors import InputError, OutputError, UsageError
from faultshot.plant.broker import Address, Connection
from faultshot.plant.database import DamagedPlant
from faultshot.plant.encoding import digest_of
from faultshot.plant.notify import delivering
from faultshot.plant.plant import Plant
from faultshot.plant.queries import refused
from faultshot.plant.receiving import (
    add_received,
    passing,
    received_entries,
    safe_path,
    without_folder,
)
from faultshot.plant.records import Answer
from faultshot.plant.watching import warn
from faultshot.recordings import Entry
from faultshot.recordings.columns import parse_options
from faultshot.recordings.readers import format_of, guarded
from faultshot.windows import patiently

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage

_Arrived = Sequence[tuple["MQTTMessage", float]]
"""Messages, each with when it first came."""
_Columns = Mapping[str, Any]

SESSIONS, REFUSED = ".mqtt", ".refused"
"""Folders in the plant's."""
RETRY_SECONDS = 5
"""The wait while the plant cannot take readings."""
MOST_REFUSED = 200
"""So many refused messages are kept as files."""
_AT_ONCE = 64
_MOST_WAITING = 1000
"""Past this many messages in memory, the broker must keep the rest."""
_TICK, _GAP = 0.25, 0.01
"""Seconds to wait for a message, and for another to store with it."""
_LOCK_SECONDS = 5


def subscribe(
    plant: Plant,
    address: str,
    *,
    stop: threading.Event | None = None,
    report: Callable[[str], None] = warn,
    **columns: Any,
) -> Iterator[Answer]:
    """Yield the answer for each reading that an MQTT broker sends, until `stop` is set.

    Whatever goes wrong but may pass, such as a lost connection or a full disk, goes to `report`.

        for answer in subscribe(Plant("works"), "mqtt://broker/works/{machine}/{point}", unit="g"):
            print(answer.machine, answer.point, answer.severity)
    """
    broker, stop = Address.parse(address), stop or threading.Event()
    parse_options(columns)
    given = {name: value for name, value in columns.items() if value is not None}
    if "bearing_table" in given:
        raise UsageError("For a broker, name the table of bearings in plant.toml.")
    with (
        _session(plant, broker) as session,
        plant.in_background() as plant,
        delivering(plant.deliver, report),
    ):
        connection = Connection(broker, session.client_id, report)
        trouble, resume = None, 0.0
        try:
            while not stop.is_set():
                _gather(connection, stop)
                messages = connection.messages[:_AT_ONCE]
                if not messages or time.monotonic() < resume:
                    continue
                try:
                    arrived = list(zip(messages, session.arrivals(messages), strict=True))
                    answers = _add(plant, broker, arrived, given)
                except OutputError as error:
                    if str(error) != trouble:
                        report(f"{error} New readings wait until that is mended.")
                    trouble, resume = str(error), time.monotonic() + RETRY_SECONDS
                    continue
                connection.acknowledge(len(messages))
                trouble = None
                yield from answers
        finally:
            connection.close()


def _gather(connection: Connection, stop: threading.Event) -> None:
    """Take in the messages that have come, as it is quicker to store several together."""
    count, seconds = -1, _TICK
    if len(connection.messages) >= _MOST_WAITING:
        stop.wait(_TICK)
    while count < len(connection.messages) < _MOST_WAITING:
        count = len(connection.messages)
        connection.listen(seconds)
        seconds = _GAP


class _Session:
    """What outlives the process: our name at the broker, and when the last messages arrived."""

    def __init__(self, path: Path, client_id: str | None) -> None:
        self._path, saved = path, {}
        with suppress(FileNotFoundError, ValueError):
            saved = json.loads(path.read_bytes())
        # Every broker must take a name of up to 23 letters and digits.
        self.client_id = client_id or saved.get("client_id") or f"faultshot{secrets.token_hex(7)}"
        self._arrived: dict[str, float] = saved.get("arrived", {})
        self._save()

    def arrivals(self, messages: Sequence["MQTTMessage"]) -> list[float]:
        """When each message first came. That dates one with no time, also when it comes again."""
        times = []
        for message in messages:
            key = digest_of(message.mid, message.topic, message.payload)
            first = self._arrived.pop(key, None)
            if first is None or not message.dup:
                first = time.time() - (time.monotonic() - message.timestamp)
            self._arrived[key] = first
            times.append(first)
        self._arrived = dict(list(self._arrived.items())[-_MOST_WAITING:])
        self._save()
        return times

    def _save(self) -> None:
        saved = {"client_id": self.client_id, "arrived": self._arrived}
        write_atomically(self._path, json.dumps(saved).encode())


@contextmanager
def _session(plant: Plant, broker: Address) -> Iterator[_Session]:
    """Two followers of one session would throw each other off the broker, so one is refused."""
    path = plant.folder / SESSIONS / digest_of(broker.host, broker.port, broker.topic_filter)
    path.parent.mkdir(exist_ok=True)
    lock = FileLock(path.with_suffix(".lock"), _LOCK_SECONDS, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(f"Another program follows {broker.shown} for this plant.") from None
    try:
        yield _Session(path.with_suffix(".json"), broker.options.get("client_id"))
    finally:
        lock.release()


def _add(plant: Plant, broker: Address, messages: _Arrived, columns: _Columns) -> list[Answer]:
    """The answers, in order. Raises OutputError where the messages must wait."""
    try:
        return _add_all(plant, broker, messages, columns)
    except (OutputError, DamagedPlant):
        raise
    # The broker would send such a message again after every restart, and so block all others.
    except Exception as error:
        if len(messages) == 1:
            cause = f"It could not be used ({type(error).__name__}: {error})."
            return [_refuse(plant, broker, *messages[0], cause)]
    return [answer for one in messages for answer in _add(plant, broker, [one], columns)]


def _add_all(plant: Plant, broker: Address, messages: _Arrived, columns: _Columns) -> list[Answer]:
    files: dict[int, list[Entry]] = {}
    reasons: dict[int, str] = {}
    with ExitStack() as stack:
        for index, (message, arrived) in enumerate(messages):
            fields = broker.fields(message.topic)
            try:
                path = stack.enter_context(passing(plant, fields.pop("name", "message")))
                path = _write(path, message.payload, arrived)
                files[index] = received_entries(plant, path, {**columns, **fields})
            except DamagedPlant:
                raise
            except (InputError, UsageError) as error:
                reasons[index] = str(error)
        each = add_received(plant, list(files.values())) if files else []
    added = dict(zip(files, each, strict=True))
    answers = []
    for index, (message, arrived) in enumerate(messages):
        if any(not answer.is_refused for answer in added.get(index, [])):
            answers += [replace(answer, file=message.topic) for answer in added[index]]
        else:
            reason = reasons.get(index) or str(added[index][0].reason)
            answers.append(_refuse(plant, broker, message, arrived, reason))
    return answers


def _write(path: Path, payload: bytes | bytearray, arrived: float) -> Path:
    """Save a payload with the ending of its format. The time of saving dates an undated reading."""
    path.write_bytes(payload)
    os.utime(path, (arrived, arrived))
    if path.suffix:
        return path
    with guarded("The message"):
        suffix = format_of(path).suffixes[0]
    return patiently(lambda: path.rename(path.with_suffix(suffix)))


def _refuse(
    plant: Plant, broker: Address, message: "MQTTMessage", arrived: float, reason: str
) -> Answer:
    """Keep the payload, since it may lack only a setting and the broker will now forget it."""
    fields, top = broker.fields(message.topic), plant.folder / REFUSED
    reason = without_folder(plant, reason)
    if sum(path.is_file() for path in top.rglob("*")) < MOST_REFUSED and message.payload:
        with suppress(InputError, UsageError, OSError):
            place = [fields.get(name, "") for name in ("machine", "point")]
            name = f"x{secrets.token_hex(3)} {fields.get('name', 'message')}"
            path = top / safe_path("/".join([*place, name]))
            path.parent.mkdir(parents=True, exist_ok=True)
            path = _write(path, message.payload, arrived)
            reason += f" It is kept as {path.relative_to(plant.folder)} in the plant's folder."
    return refused(message.topic, reason, machine=fields.get("machine"), point=fields.get("point"))
