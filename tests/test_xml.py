"""Where libxml2's own limits and versions would show."""
import re
from pathlib import Path

import pytest

from db_support import make_run
from record_support import valid_xml
from support import BUILD, PERIGEE, Run, execute, link_flags, messages, perigee

CUBE = (Path(__file__).parent / "data/import/wave.cube").read_text()
SONAMES = {"libxml2.so.2", "libxml2.so.16"}
PAST_THE_LIMIT = 11_000_000  # of a text, a tag or a comment, unless libxml2 is told otherwise


def import_cube(text, run="run", **options):
    Path("input").write_text(text)
    return perigee("import", "input", "-o", run, **options)


def nested(depth):
    """The example, with main calling itself."""
    calls = "".join(f'<cnode id="{3 + i}" calleeId="0">' for i in range(depth)) + "</cnode>" * depth
    rows = "".join(f'<row cnodeId="{3 + i}">1 0 0</row>' for i in range(depth))
    return (CUBE.replace('<cnode id="1"', calls + '<cnode id="1"')
            .replace('<matrix metricId="0">', '<matrix metricId="0">' + rows))


@pytest.mark.parametrize("old, new", [(">4 0 4<", ">4{}&#32;0 4<"), ('"fine"', '"fine{}"'),
                                      ("<system>", "<!--{}--><system>")],
                         ids=["text", "attribute", "comment"])
def test_a_long_piece_is_read(old, new):
    import_cube(CUBE, "short")
    import_cube(CUBE.replace(old, new.format(" " * PAST_THE_LIMIT)))
    assert Run().table() == Run("short").table() and Run().terms()["custom.cube.mesh"] == "fine"


def test_a_deep_call_tree_is_read():
    import_cube(nested(900))
    assert Run().totals()["main"] == 1 + 900


def test_nesting_without_end_is_refused_in_our_words():
    [message] = messages(import_cube(nested(100_000), status=1))
    assert message.endswith("line 18: elements are nested more than 2000 deep")


def test_a_record_with_a_long_list_of_ranks_is_valid():
    perigee("recover", make_run("run", terms={"custom.size": 1}))
    ranks = ",".join(str(3 * i + i % 2) for i in range(1_500_000))
    path = Path("run/run.xml")
    path.write_text(path.read_text().replace('name="size"', f'name="size" ranks="{ranks}"'))
    assert path.stat().st_size > PAST_THE_LIMIT
    assert "is valid" in perigee("metadata", "run", "--check").stdout


def test_the_record_is_written_on_a_node_with_the_other_soname(compiled):
    program = compiled("record/terms.c", *link_flags())
    built = re.search(r'LIBXML2_SONAME "(.*)"', (BUILD / "config.h").read_text())[1]
    real = re.search(rf"{built} => (\S+)", execute("ldd", PERIGEE).stdout)[1]
    [other] = SONAMES - {built}
    Path("lib").mkdir()
    for name in SONAMES:
        Path("lib", name).touch()  # ends the loader's search
    env = {"LD_LIBRARY_PATH": f"{Path.cwd()}/lib:{Path(real).parent}", "PERIGEE_OUTPUT": "neither"}
    [message] = messages(execute(program, env=env))
    assert built in message and "`perigee recover` will write run.xml" in message

    Path("lib", other).unlink()
    Path("lib", other).symlink_to(real)
    assert messages(execute(program, env={**env, "PERIGEE_OUTPUT": "run"})) == []
    assert valid_xml().get("complete") == "true"
