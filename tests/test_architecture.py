"""The includes, held to the order of the tables in docs/architecture.md."""
import graphlib
import re

from support import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()
TOPS = [ROOT / name for name in ("lib", "tools", "wrappers")]
SOURCES = [path for top in TOPS for path in top.rglob("*.[ch]")]


def rows_under(heading):
    """The folders of each row of a table, where NAME stands for any folder."""
    section = PAGE.split(f"### {heading}\n")[1].split("\n#")[0]
    return [[folder for name in re.findall(r"`([\w/]+)/`", cell)
             for folder in ROOT.glob(name.replace("NAME", "*")) if folder.is_dir()]
            for cell in re.findall(r"^\| (`[^|]+)", section, re.M)]


def folders_below():
    """{folder: the folders of the rows below it}"""
    below = {}
    for half in "In the measured process", "In the command":
        rows = rows_under(half) + rows_under("In both")
        for number, row in enumerate(rows):
            below.update(dict.fromkeys(row, set().union(*rows[number + 1:])))
    return below


def needed_topics(folder):
    """The folders that define the topics which those of this folder declare as their needs."""
    code = "".join(path.read_text() for path in folder.glob("*.c"))
    needs = set(re.findall(r"\w+", " ".join(re.findall(r"\bNEEDS\(([^)]*)", code))))
    return {path.parent for path in ROOT.glob("tools/topics/*/*.c")
            if needs & set(re.findall(r"^const struct topic (\w+) =", path.read_text(), re.M))}


def headers_of(path):
    """The project's own that it includes; the others are generated."""
    names = re.findall(r'^#\s*include "(.+)"', path.read_text(), re.M)
    return {base / name for name in names for base in (path.parent, *TOPS)
            if (base / name).exists()}


def test_the_tables_name_every_folder():
    assert set(folders_below()) == {path.parent for path in SOURCES}


def test_includes_point_down():
    allowed = {folder: {folder} | below | needed_topics(folder)
               for folder, below in folders_below().items()}
    assert [(path, header) for path in SOURCES for header in headers_of(path)
            if header.parent not in allowed[path.parent]] == []


def test_neither_headers_nor_folders_include_each_other_in_a_circle():
    """The sorter raises on a circle."""
    headers = {path: headers_of(path) for path in SOURCES}
    folders = {path.parent: set() for path in SOURCES}
    for path, included in headers.items():
        folders[path.parent] |= {header.parent for header in included} - {path.parent}
    for graph in headers, folders:
        assert set(graphlib.TopologicalSorter(graph).static_order()) == set(graph)
