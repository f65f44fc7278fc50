"""The includes, held to the order of the tables in docs/architecture.md."""
import re

from support import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()
SOURCES = [path for top in ("lib", "tools", "wrappers") for path in (ROOT / top).glob("*/*.[ch]")]


def rows_under(heading):
    section = PAGE.split(f"### {heading}\n")[1].split("\n#")[0]
    return [re.findall(r"`([\w/]+)/`", cell) for cell in re.findall(r"^\| (`[^|]+)", section, re.M)]


def allowed_includes():
    """{folder: the folders that it may include from}"""
    allowed = {}
    for half in "In the measured process", "In the command":
        rows = rows_under(half) + rows_under("In both")
        for number, row in enumerate(rows):
            allowed.update(dict.fromkeys(row, sum(rows[number:], [])))
    return allowed


def folder_of(path):
    return str(path.parent.relative_to(ROOT))


def test_the_tables_name_every_folder():
    assert set(allowed_includes()) == set(map(folder_of, SOURCES))


def test_includes_point_down_but_for_those_that_the_page_explains():
    allowed = allowed_includes()
    homes = {f"{path.parent.name}/{path.name}": folder_of(path) for path in SOURCES}
    upward = {(str(path.relative_to(ROOT)), header) for path in SOURCES
              for header in re.findall(r'^#\s*include "(.+/.+)"', path.read_text(), re.M)
              if homes.get(header) not in allowed[folder_of(path)]}
    assert upward == set(re.findall(r"^- `(\S+)` includes `(\S+)`", PAGE, re.M))
