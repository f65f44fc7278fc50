"""The manual against the product."""
import re

import pytest

from support import BUILD, ROOT, Run, execute, link_flags, perigee
from synthetic import profile_text, write_profile

COMMANDS = ("run report export metadata anonymise watch recover doctor cc import compare scaling "
            "db dashboard").split()


def text_of(path):
    return (ROOT / path).read_text()


def options_of(command):
    return set(re.findall(r"^  (?:-\w, )?--([\w-]+)", perigee(command, "--help").stdout, re.M))


def test_the_man_page_has_every_command():
    assert re.findall(r"^  (\w+)  ", perigee("--help").stdout, re.M) == COMMANDS
    assert re.findall(r"^\.Ss perigee (\w+)", text_of("man/perigee.1"), re.M) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_the_man_page_has_every_option(command):
    section = re.search(rf"^\.Ss perigee {command} (.*?)^\.S[sh]", text_of("man/perigee.1"),
                        re.M | re.S)[1]
    assert set(re.findall(r"(?:Fl|,) -(\w[\w-]+)", section)) == options_of(command) - {"help"}


def test_the_man_page_has_every_setting_with_its_default():
    perigee("run", "-o", "run", "--", "true")
    entries = dict(re.findall(r"^\.It Ev PERIGEE_(\w+)\n(.*?)(?=^\.It|^\.El)",
                              text_of("man/perigee.7"), re.M | re.S))
    entries = {name.lower().replace("_", "-"): text for name, text in entries.items()}
    assert set(entries) == options_of("run") - {"help"}
    del entries["db"]  # only the command reads it
    defaults = {key.split(".")[-1]: value for key, value in Run().terms().items()
                if key.startswith("data.settings.")}
    assert defaults == {name: found[1] for name, text in entries.items()
                        if (found := re.search(r"The default is (\w+)", text))}


def test_the_man_page_has_every_public_function():
    exported = execute("nm", "-Dj", "--defined-only", BUILD / "lib" / "libperigee.so").stdout
    names = re.findall(r"^(perigee_(?!f_)\w+)@@PERIGEE_\d", exported, re.M)
    assert names and all(f".Fn {name}" in text_of("man/perigee.3") for name in names)


def test_the_exported_tables_have_the_documented_columns():
    write_profile(0, profile_text(0, 1, 1, {"work": 1}))
    page = text_of("docs/exports.md")
    documented = dict(re.findall(r"^\| `(\w+)` \| `(rank,[\w,]+)`", page, re.M))
    assert "|".join(documented) in perigee("export", "--help").stdout
    for table, columns in documented.items():
        assert perigee("export", "run", "--table", table).stdout.splitlines()[0] == columns
    assert all(f"`{key}`" in text_of("docs/reports.md") for key in Run().json())


def test_the_code_in_the_guide_runs(tmp_path):
    code = "".join(re.findall(r"```c\n(.*?)```", text_of("docs/instrumenting.md"), re.S))
    (tmp_path / "guide.c").write_text(code + "int main(void) { simulate(); }\n")
    execute("gcc", "guide.c", f"-I{BUILD}/include", *link_flags())
    execute("./a.out", env={"PERIGEE_OUTPUT": "run"})
    assert Run().totals() == {"solve": 4, "assemble": 4, "sweep": 400, "set up": 1, "step[1]": 1,
                              "step[2]": 1, "step[3]": 1}


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w/.-]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
