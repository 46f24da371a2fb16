import csv

import pytest

KNOWN = ("--rpm", 1800, "--bearing", 6205)


@pytest.fixture(scope="module")
def today(tmp_path_factory, write):
    folder = tmp_path_factory.mktemp("diagnose") / "today"
    write(folder / "a.wav", "healthy")
    write(folder / "=b.wav", "outer", severity=0.5)
    write(folder / "c.wav", "outer", severity=2)
    return folder


def test_the_table_leads_with_the_worst_and_says_what_to_do(today, command):
    printed = command("diagnose", ".", *KNOWN, cwd=today).stdout
    rows = [line.split()[:3] for line in printed.splitlines()[2:5]]
    assert rows == [
        ["alert", "c.wav", "outer"],
        ["alert", "=b.wav", "outer"],
        ["ok", "a.wav", "no"],
    ]
    assert "The outer race of the 6205 is damaged. Plan to replace the bearing." in printed
    assert printed.count("--unit") == 1


def test_a_spreadsheet_gets_text_and_replaces_only_its_own_kind(today, command):
    table = today.parent / "table.csv"
    for _ in range(2):
        command("diagnose", ".", *KNOWN, "--csv", table, cwd=today)
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [row["diagnosed_file"] for row in rows] == ["c.wav", "'=b.wav", "a.wav"]
    assert [row["severity"] for row in rows] == ["alert", "alert", "ok"]
    table.write_text("1\n2\n")
    command("diagnose", ".", "--csv", table, cwd=today, status=2)
    assert table.read_text() == "1\n2\n"


@pytest.mark.parametrize(("severity", "status"), [("Watch", 3), ("danger", 0), ("ok", 2)])
def test_fail_on(today, command, severity, status):
    command("diagnose", today, *KNOWN, "--json", "--fail-on", severity, status=status)
