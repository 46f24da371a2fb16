import json
import shutil

import pytest


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_train_enroll_list_remove_and_diagnose(plant, command):
    command("train", "labelled", "--output", "pump")
    command("enroll", "pump", "today/gear.wav", "--label", "Zahnschäden [red]", "--output", "more")
    assert len(lines(command("enroll", "pump", "--list", "--json"))) == 4
    assert "Zahnschäden [red]" in command("diagnose", "today/gear.wav", "--model", "more").stdout
    left = lines(command("enroll", "more", "--remove", "gear.wav", "--list", "--json"))
    assert {example["label"] for example in left} == {"healthy", "outer"}


def test_a_bad_file_is_unusable_and_the_batch_goes_on(plant, command, write):
    (plant / "torn.wav").write_bytes(b"RIFF")
    write(plant / "short.wav", "outer", seconds=0.2)
    files = ["missing.wav", "torn.wav", "short.wav", "today/outer.wav"]
    done = command("diagnose", *files, "--model", "model", "--json", "--report", "r.html", status=1)
    *bad, good = lines(done)
    assert all(a["status"] == "unusable" and a["reason"] and "novelty" not in a for a in bad)
    assert all(name in done.stderr for name in files[:3])
    assert (good["status"], good["verdict"]) == ("diagnosed", "outer")
    assert set(good["probabilities"]) == {"healthy", "outer"} and good["evidence"]
    assert "torn.wav" in (plant / "r.html").read_text("utf-8")


def test_train_leaves_out_a_bad_file_and_says_so(plant, command):
    (plant / "labelled/outer/1500/b.csv").write_text("\n".join(str(n % 7) for n in range(500)))
    done = command("train", "labelled", "--output", "pump", status=1)
    assert "b.csv" in done.stderr and "--sample-rate" in done.stderr
    assert (plant / "pump").read_bytes().count(b"a.wav") == 4


def test_no_model_speaks_of_bearing_faults(plant, command):
    done = command(
        "diagnose", "today/healthy.wav", "today/inner.wav", "--rpm", 1650, "--bearing", 6205
    )
    assert "no fault found" in done.stdout and "BPFI" in done.stdout


def test_inspect(plant, command):
    (found,) = lines(command("inspect", "today/outer.wav", "--json"))
    assert found["problems"] == [] and found["channels"][0]["samples"] == 25_600
    assert "refined" in command("inspect", "today/outer.wav", "--rpm", 1600).stdout


def test_evaluate_compares_methods_in_processes(plant, command):
    arguments = ["evaluate", "labelled", "--method", "spectral", "filterbank", "--json"]
    results = lines(command(*arguments, "--jobs", 2, "--report", "e.html"))
    assert [(r["method"], r["split"]) for r in results] == [
        ("spectral", "condition"),
        ("filterbank", "condition"),
    ]
    assert results[0]["accuracy"] == 1 and (plant / "e.html").exists()
    assert "Split by condition" in command("evaluate", "labelled").stdout


def test_the_demo_can_be_followed_and_overwrites_nothing(plant, command):
    (plant / "faultshot-demo").mkdir()
    assert "simulated" in command("demo", "--method", "spectral").stdout
    command("train", "faultshot-demo-2/labelled.csv", "--output", "pump")
    answers = lines(command("diagnose", "faultshot-demo-2/today.csv", "--model", "pump", "--json"))
    assert sorted(a["verdict"] for a in answers) == ["ball", "gear", "healthy", "inner", "outer"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train labelled --output model", 2, "--force"),
        ("train labelled --output today", 2, "is a folder"),
        ("train labelled --output m --method nope", 2, "Choose from"),
        ("train labelled --output m --set lines", 2, "NAME=VALUE"),
        ("train labelled --output m --rpm fast", 2, "--rpm"),
        ("train today --output m", 1, "has no label"),
        ("train nowhere --output m", 1, "nowhere"),
        ("enroll model", 2, "--list"),
        ("diagnose today --model today/gear.wav", 1, "not a faultshot model"),
        ("diagnose today --model model --report model", 2, "must end in .html"),
        ("diagnose today --model model --jobs 0", 2, "--jobs"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(plant, command, line, status, message):
    shutil.copy("model", "before")
    assert message in command(*line.split(), status=status).stderr
    assert (plant / "model").read_bytes() == (plant / "before").read_bytes()
    assert not (plant / "m").exists()
