import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks its workers.")

OPENING = """
import json, multiprocessing, os, signal, threading, time
from faultshot.errors import FaultshotError, InputError
from faultshot.parallel import Workers
workers = Workers(2, may_fork=True)
"""


def run(script):
    """In a process of its own, since the tests' has threads."""
    words = [sys.executable, "-c", OPENING + script]
    done = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_results_keep_their_order_and_the_shared_value_is_never_pickled():
    results = run("""
def work(lock, number):
    time.sleep(0.2 if number == 1 else 0)
    return number, os.getpid()
print(json.dumps(list(workers.map(work, threading.Lock(), range(9)))))
""")
    assert [number for number, _ in results] == list(range(9))
    assert len({process for _, process in results}) == 2


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("raise InputError('It is damaged.')", "It is damaged."),
        ("time.sleep(0.3); os.kill(os.getpid(), signal.SIGKILL)", "A worker process was stopped"),
    ],
)
def test_a_failure_reaches_the_caller_and_leaves_no_worker(failure, message):
    results, text, left = run(f"""
def work(_, number):
    if number == 2:
        {failure}
    time.sleep(100 if number > 2 else 0)
    return number
results = []
try:
    for result in workers.map(work, None, range(9)):
        results.append(result)
except FaultshotError as error:
    print(json.dumps([results, str(error), len(multiprocessing.active_children())]))
""")
    assert (results, left) == ([0, 1], 0)
    assert text.startswith(message)


def test_a_process_with_another_thread_is_not_copied():
    assert run("""
from operator import call
threading.Thread(target=time.sleep, args=(100,), daemon=True).start()
os.register_at_fork(after_in_child=lambda: os._exit(1))
print(json.dumps(os.getpid() not in list(workers.map(call, call, [os.getpid] * 4))))
""")
