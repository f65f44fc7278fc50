"""A view as Markdown, read by cmark-gfm, and as CSV."""
import csv
import io
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from support import execute, perigee, require
from synthetic import Profile

HOSTILE = ["<b>a</b> | `b` **c** _d_ ~~e~~ [f](g) ![h](i) &amp;", "www.example.org",
           "https://example.org user1@example.org", "#1 @user1 :smile: $x$", "# a", "1. a", "---"]


def write_run():
    profile = Profile(10)
    solve = profile.call(0, "solve", 6, calls=2)
    profile.call(solve, "dot", 2, calls=8, unended=1)
    profile.call(0, "=write, \"all\"", 1)
    profile.write()


def markdown(*options, command=("report", "run")):
    require(shutil.which("cmark-gfm"), "cmark-gfm")
    perigee(*command, *options, "-o", "out.md")
    extensions = "-e table -e autolink -e strikethrough".split()
    html = execute("cmark-gfm", "--unsafe", *extensions, "out.md").stdout
    return ElementTree.fromstring(f"<body>{html}</body>")


def texts(element, tag):
    return ["".join(each.itertext()) for each in element.iter(tag)]


def csv_rows(*options):
    perigee("report", "run", *options, "-o", "out.csv")
    with open("out.csv", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def test_markdown_has_the_tables_marks_and_cuts_of_the_text():
    write_run()
    page = markdown("--view", "tree", "--top", "2")
    assert texts(page, "h4")[-1] == "Call tree: inclusive time of a rank"
    assert [texts(row, "td") for row in page.findall("table")[-1].iter("tr")][1:] == [
        ["solve", "2", "6.00 s", "6.00 s", "6.00 s", "60.0%"],
        ["\N{EM SPACE}dot *", "8", "2.00 s", "2.00 s", "2.00 s", "20.0%"]]
    mark, cut = texts(page, "li")[-2:]
    assert mark.startswith("* some calls had no end")
    assert cut == "not shown: 1 path with 10.0%; --top all shows them"


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_stays_text_in_a_cell_a_heading_and_a_sentence(name):
    profile = Profile(10, terms={"run.command": name})
    profile.call(profile.phase(0, name, 6), "dot", 2)
    profile.write()
    page = markdown("--view", "phases", "--focus", name)
    assert {each.tag for each in page.iter()} == set(
        "body p ul li h4 code table thead tbody tr th td".split())
    assert texts(page, "p")[0] == name and name in texts(page, "td")
    assert f"Phase {name}: exclusive time of a rank" in texts(page, "h4")
    assert f"showing only the calls of '{name}'" in texts(page, "li")
    # GitHub makes mentions, references, emoji and formulas of these, anywhere but in code.
    prose = [(each.text if each.tag != "code" else "") or "" for each in page.iter()]
    prose += [each.tail or "" for each in page.iter()]
    assert not any(sign in text for text in prose for sign in ("@", "#", "$", ":smile:"))


def test_a_scaling_study_as_markdown():
    for ranks in 1, 2, 4:
        for rank in range(ranks):
            profile = Profile(8 / ranks, rank, ranks)
            profile.call(0, "solve", 8 / ranks)
            profile.write(f"size{ranks}")
    page = markdown(command=("scaling", "size1", "size2", "size4"))
    assert [texts(row, "td")[:3] for row in page.find("table").iter("tr")][1:] == [
        ["1", "8.00 s", "1.00"], ["2", "4.00 s", "2.00"], ["4", "2.00 s", "4.00"]]


def test_csv_has_a_views_rows_as_plain_numbers():
    write_run()
    rows = csv_rows("--view", "tree")
    assert list(rows[0]) == "table depth marks name calls mean_s min_s max_s of_run".split()
    assert [(row["depth"], row["marks"], row["name"], row["calls"], float(row["mean_s"]),
             float(row["of_run"])) for row in rows] == [
        ("0", "", "solve", "2", 6, approx(0.6)), ("1", "*", "dot", "8", 2, approx(0.2)),
        ("0", "", "'=write, \"all\"", "1", 1, approx(0.1))]


def test_csv_is_never_cut():
    profile = Profile(100)
    for i in range(100):
        profile.call(0, f"r{i}", 1)
    profile.write()
    assert len(csv_rows("--view", "flat")) == 100 and len(csv_rows("--view", "groups")) == 101
    refusal = perigee("report", "run", "--format=csv", "--top=3", status=2)
    assert "takes no --top" in refusal.stderr


def test_the_tables_of_any_view_make_one_rectangle():
    run = Path(__file__).parent / "released/1.0.0/finished"
    for view in "audit summary mpi samples memory trace phases timeline".split():
        text = perigee("report", run, "--view", view, "--format=csv").stdout
        names, *rows = csv.reader(io.StringIO(text), strict=True)
        assert len(set(names)) == len(names) and {len(row) for row in rows} == {len(names)}, view
        assert len({row[0] for row in rows}) > 1, view
