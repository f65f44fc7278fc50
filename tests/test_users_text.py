"""A user's text stays text in a spreadsheet and in a terminal."""
import csv
import io
import os
import re
from pathlib import Path

from privacy_support import named  # noqa: F401
from support import Run, perigee

FORMULAS = ["=1+1", "@A1", "+1+1", "-A1", "-O2 -g", "\t=1+1", " +A1", "-1+1", "-INF", "=a,\"b\""]
NUMBERS = ["-1", "+2.5", "-1e-3"]
# Clears the screen, sets the title, the one-byte CSI, DEL, right-to-left, and invalid UTF-8.
CONTROLS = b"a\x1b[2J\x1b]0;title\x07\xc2\x9b\x7f\xe2\x80\xae\x9b\xff\x08z"


def choices(command, option):
    found = re.search(rf"--{option} .*?one of (.*?)\n  -", perigee(command, "--help").stdout, re.S)
    return re.findall(r"[\w-]+", found[1])


def test_no_cell_of_a_csv_file_is_a_formula(named):  # noqa: F811
    perigee("run", "--io", "-o", "run", "--metadata", "a=-A1", "--", named, *FORMULAS, *NUMBERS)
    assert {"'" + text for text in FORMULAS} | set(NUMBERS) <= set(Run().totals())
    perigee("db", "add", "run", "--db", "runs.db", "--application=+1+1", "--experiment=-A1")
    files = [perigee("export", "run", "--table", table).stdout
             for table in choices("export", "table")]
    files.append(perigee("db", "list", "--db", "runs.db", "--format=csv").stdout)
    files.append(perigee("report", "run", "--view=flat", "--format=csv").stdout)
    cells = {cell for text in files for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {cell for cell in cells if re.match(r"\s*[-+=@]", cell)} == set(NUMBERS)


def test_a_suggested_filter_is_printable_and_still_matches(named):  # noqa: F811
    perigee("run", "-o", "run", "--", named, CONTROLS)
    suggestion = perigee("report", "run", "--suggest-filter=0.001%").stdout
    assert '"a?[2J?]0;title' in suggestion and suggestion.replace("\n", "").isprintable()
    Path("filter").write_text(suggestion)
    perigee("run", "-o", "filtered", "--filter", "filter", "--", named, CONTROLS)
    assert 1000 in Run("run").totals().values() and 1000 not in Run("filtered").totals().values()


def test_no_command_prints_a_control_character(named):  # noqa: F811
    name = CONTROLS + b"\r"
    os.mkdir(name)
    os.symlink(named, name + b"/" + name)
    first, second = name + b"/1", name + b"/2"
    commands = [["run", "--all", "--trace", "-o", run, "--metadata", name + b"k=v" + name,
                 "--metadata", b"run.experiment=" + name, "--", name + b"/" + name, name]
                for run in (first, second)]
    commands += [["report", first, "--view", view, "--detail"]
                 for view in choices("report", "view") if view != "callers"]
    commands += [["report", first, option, name] for option in ("--region", "--focus",
                                                                "--snapshot")]
    commands += [["report", first, "--detail", "--format=markdown"]]
    commands += [["export", first, "--format", form]
                 for form in ("json", "folded", "tau-xml", "peri", "tau-metadata")]
    commands += [["metadata", first, "--all"], ["metadata", first, "--check"],
                 ["watch", first, "--once"], ["recover", first], ["compare", first, second],
                 ["compare", first, second, "--format=markdown"], ["scaling", first, second],
                 ["doctor", name + b"/" + name], ["db", "add", first, second], ["db", "list"],
                 ["dashboard", "-o", name + b"/site"], ["anonymise", first, "-o", name + b"/3"],
                 ["report", name + b"/absent"], ["report", b"--" + name], [name]]
    printed = {}
    for command in commands:
        result = perigee(*command, status=None, text=False, errors=None,
                         env={"PERIGEE_DB": "runs.db"})
        printed[str(command)] = (result.stdout + result.stderr).decode(errors="surrogateescape")
    assert [command for command, text in printed.items()
            if not re.sub("[\n\t]", "", text).isprintable()] == []
    assert sum("title" in text for text in printed.values()) > len(commands) / 2
