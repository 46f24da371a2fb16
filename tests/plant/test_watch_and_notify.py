import json
import logging
import queue
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from faultshot import FaultshotWarning, Plant
from faultshot.plant import notify, watch, watching

COLUMNS = {"rpm": 1800, "unit": "g", "bearing": "6205"}
PATIENCE = 60


@pytest.fixture
def server(monkeypatch):
    """A local server that keeps what is posted to it, or refuses it while `status` says so."""
    pytest.importorskip("apprise")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if own.status == 200:
                own.messages.put(message)
            self.send_response(own.status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.status, own.messages = 200, queue.Queue()
        own.address = f"json://me:hunter2@127.0.0.1:{own.server_port}/hunter2"
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


@pytest.fixture
def following(monkeypatch):
    """Watches in a thread. Gives the functions that wait for the next answer, and next report."""
    for name, value in {"SETTLE_SECONDS": 0.1, "POLL_SECONDS": 0.1, "_TICK": 0.02}.items():
        monkeypatch.setattr(watching, name, value)

    @contextmanager
    def follow(plant, folder, **columns):
        answers, reports, stop = queue.Queue(), queue.Queue(), threading.Event()

        def run():
            for answer in watch(plant, folder, stop=stop, report=reports.put, **columns):
                answers.put(answer)

        (thread := threading.Thread(target=run, daemon=True)).start()
        try:
            yield lambda: answers.get(timeout=PATIENCE), lambda: reports.get(timeout=PATIENCE)
        finally:
            stop.set()
            thread.join(PATIENCE)
        assert answers.empty()

    return follow


def test_an_alarm_is_sent_once(tmp_path, reading, server):
    plant = Plant(tmp_path)
    plant.files[0].write_text(f"notify = ['{server.address}']")
    plant.monitor(reading(day, "outer" if day > 9 else "healthy") for day in range(13))
    message = server.messages.get_nowait()
    assert "pump, drive end" in message["title"]
    assert "outer race" in message["message"]
    plant.monitor([reading(13, "outer", seed=12), reading(3.5)])
    plant.describe("pump", power=55)
    assert not plant.deliver()
    assert server.messages.empty()

    plant.describe("pump", limits={"acceleration": {"danger": 0.1}})
    plant.deliver()
    assert server.messages.qsize() == (not message["title"].startswith("DANGER"))


def test_a_failed_delivery_is_tried_again_and_shows_no_address(tmp_path, reading, server, caplog):
    caplog.set_level(logging.DEBUG)
    plant, server.status = Plant(tmp_path), 500
    plant.files[0].write_text(f"notify = ['{server.address}', 'nonsense:hunter2']")
    with pytest.warns(FaultshotWarning) as caught:
        plant.monitor(reading(day, "outer", machine=name) for day in range(3) for name in "ab")
    assert ["address 1" in str(own.message) for own in caught] == [True, False]
    assert not plant.deliver(patient=True)

    server.status = 200
    (failure,) = plant.deliver()
    assert server.messages.get_nowait()["title"].endswith("and 1 more")
    plant.files[0].write_text(f"notify = ['{server.address}', '{server.address}/mended']")
    assert not plant.deliver()
    assert server.messages.qsize() == 1
    assert "hunter2" not in "".join([failure, caplog.text, *(str(own.message) for own in caught)])
    assert b"hunter2" not in plant.files[1].read_bytes()


@pytest.mark.parametrize("notices", [True, False], ids=["local disk", "network share"])
def test_watching_waits_for_whole_files_and_survives_bad_ones(
    tmp_path, save, following, monkeypatch, notices
):
    if not notices:
        monkeypatch.setattr("watchfiles.watch", lambda *arguments, **options: ())
    folder, plant = tmp_path / "in" / "pump" / "de", Plant(tmp_path / "in" / "plant")
    whole = save(tmp_path, 2).read_bytes()
    save(folder, 0)
    with following(plant, tmp_path / "in", **COLUMNS) as (answer, _):
        assert answer().time.day == 1
        (folder / "2024-03-03.wav").write_bytes(whole[: len(whole) // 2])
        (folder / "notes.docx").write_text("not a recording")
        (folder / "2024-03-02.wav").write_bytes(b"nonsense")
        assert answer().status == "unusable"
        time.sleep(0.3)
        (folder / "2024-03-03.wav").write_bytes(whole)
        assert (last := answer()).focus == (0, 0.75)
        assert (last.machine, last.point, last.new) == ("pump", "de", True)
    (folder / "2024-03-02.wav").unlink()
    save(folder, 3)
    with following(plant, tmp_path / "in", **COLUMNS) as (answer, _):
        assert [answer().new for _ in range(3)] == [False, False, True]


def test_watching_follows_a_manifest_and_outlasts_a_mistake(tmp_path, save, following):
    plant, manifest = Plant(tmp_path / "plant"), tmp_path / "in" / "manifest.csv"
    rows = ["file,machine,point", f"{save(manifest.parent, 0).name},pump,de"]
    manifest.write_text("\n".join(rows))
    with following(plant, manifest.parent) as (answer, report):
        assert answer().machine == "pump"
        plant.files[0].write_text("rpm =")
        assert "has a mistake" in report()
        manifest.write_text("\n".join([*rows, f"{save(manifest.parent, 1).name},fan,de"]))
        plant.files[0].write_text("[machines.fan]\nrpm = 1800")
        second = answer()
    assert (second.machine, round(second.rpm, -2)) == ("fan", 1800)


def test_watching_sends_again_by_itself(tmp_path, save, following, server, monkeypatch):
    monkeypatch.setattr(notify, "FIRST_RETRY", 0.05)
    plant, server.status = Plant(tmp_path / "plant"), 503
    plant.files[0].write_text(f"notify = '{server.address}'")
    for day in range(3):
        save(tmp_path / "in" / "pump" / "de", day, "outer")
    with following(plant, tmp_path / "in", **COLUMNS) as (answer, report):
        assert [answer().verdict for _ in range(3)] == ["outer"] * 3
        assert "could not be sent" in report()
        server.status = 200
        assert "pump" in server.messages.get(timeout=PATIENCE)["title"]
