"""Settings, terms and filters as people type them: understood, or else told of."""
import json
import re
from pathlib import Path

import pytest

from db_support import File, make_run
from scripting import play
from support import OPEN_MPI, ROOT, Run, link_flags, messages, perigee


def custom_terms():
    return {key[len("custom."):]: value for key, value in Run().terms().items()
            if key.startswith("custom.")}


# ---- Lines of key=value ----

def test_a_file_of_terms_reads_as_a_shell_would_have_it():
    lines = {
        "mesh=fine  # checked": "fine", 'solver="cg"  # default': "cg", "export steps=40": "40",
        "export\tmode = 'a # b'": "a # b", "colour=#fff": "#fff", "issue=a#1": "a#1",
        r'quote="say \"no\"" # twice': 'say "no"', 'inner="a "b" c"': 'a "b" c',
        r'folder="C:\runs\"': "C:\\runs\\", "owner=user1's # not a quote": "user1's",
        'remark="x" # the "best"': "x", 'ended="x"; # as in a script': "x",
        "export\xa0pasted=\xa0'x'\xa0# so": "x", "too=y\xa0\xa0#\xa0so": "y",
        'declare -x listed="by bash"': "by bash",
        "exported=1": "1", "command=make A=1; make B=2": "make A=1; make B=2"}
    Path("case.env").write_text("\ufeff# a title\r\n\r\n" + "\r\n".join(lines))
    perigee("metadata", make_run("run"), "--merge=case.env")
    assert custom_terms() == {re.search(r"(\w+) ?=", line)[1]: value
                              for line, value in lines.items()}


@pytest.mark.parametrize("line, cause", [
    ('mesh="fine', "closing quote"), ("export a=1 b=2", "several keys"),
    ("setenv a 1", "key=value")])
def test_an_unclear_line_of_terms_is_refused(line, cause):
    Path("case.env").write_text(f"good=1\n{line}\n")
    error = perigee("metadata", make_run("run"), "--merge=case.env", status=1).stderr
    assert "case.env: line 2" in error and cause in error
    assert custom_terms() == {}


@pytest.mark.parametrize("line", ['TAU_TRACE="1"', "TAU_TRACE=1 # on", "export TAU_TRACE=1",
                                  "\ufeff  export TAU_TRACE = 'yes'\t# on\r"])
def test_tau_conf_reads_in_the_same_way(script, line):
    Path("tau.conf").write_text(f"{line}\nTAU_CALLPATH=1\n")
    assert messages(play(script, "begin a; end a")) == [] and Path("run/trace").is_dir()


@pytest.mark.parametrize("content, warning", [
    (b"TAU_TRACE=maybe", "TAU_TRACE: 'maybe' is not"), (b"TAU_TRCE=1", "ignored: TAU_TRCE"),
    (b"\nsetenv TAU_TRACE 1", "tau.conf: line 2 is ignored"),
    ("TAU_TRACE=1".encode("utf-16"), "not plain text")])
def test_what_tau_conf_cannot_mean_costs_a_warning(script, content, warning):
    Path("tau.conf").write_bytes(content)
    [message] = messages(play(script, "begin a; end a"))
    assert warning in message and not Path("run/trace").exists()


# ---- TAU's variables ----

def has_samples():
    return bool(Run().table("samples"))


# The value to give each, and the effect that it must have on a run.
PROMISES = {
    "PROFILEDIR": ("elsewhere", lambda: "a" in Run("elsewhere").paths()),
    "TAU_METRICS": ("TIME:CPU_TIME", lambda: "perf::TASK-CLOCK_inclusive" in Run().paths()["a"]),
    "TAU_METADATA": ("<a=1,2:b=3>", lambda: custom_terms() == {"a": "1,2", "b": "3"}),
    "TAU_SELECT_FILE": ("select", lambda: set(Run().totals()) == {"a", "busy"}),
    "TAU_DISABLE_INSTRUMENTATION": ("1", lambda: not Run().table()),
    "TAU_SAMPLING": ("1", has_samples),
    "TAU_TRACE": ("1", lambda: Path("run/trace").is_dir()),
    "TAU_THROTTLE": ("1", lambda: Run().totals("untimed")["busy"] > 0),
    "TAU_THROTTLE_NUMCALLS": ("109990", lambda: Run().totals("untimed")["busy"] == 10),
    "TAU_THROTTLE_PERCALL": ("0.001", lambda: Run().totals("untimed")["busy"] == 0),
}


@pytest.mark.parametrize("in_file", [False, True], ids=["environment", "tau.conf"])
@pytest.mark.parametrize("name", PROMISES)
def test_each_of_taus_variables_has_its_effect(script, name, in_file):
    value, has_effect = PROMISES[name]
    Path("select").write_text("BEGIN_EXCLUDE_LIST\ntiny\nEND_EXCLUDE_LIST\n")
    settings = {"PROFILEDIR": "run", "TAU_THROTTLE": int("THROTTLE" in name), name: value}
    if in_file:
        Path("tau.conf").write_text("".join(f"{key}={settings[key]}\n" for key in settings))
    calls = 3000000 if name == "TAU_SAMPLING" else 110000 if "THROTTLE" in name else 1
    result = play(script, f"begin a; calls 3 tiny; calls {calls} busy; end a",
                  env={"PERIGEE_OUTPUT": "", **({} if in_file else settings)})
    assert messages(result) == [] and has_effect()


def test_those_are_all_that_the_manual_promises():
    table = (ROOT / "man/perigee.7").read_text().split(".Ss TAU's variables")[1].split(".El")[0]
    assert re.findall(r"^\.It Ev (\w+)", table, re.M) == list(PROMISES)


def test_tau_sampling_needs_no_call_from_the_program(compiled):
    Path("spin.c").write_text("#include <time.h>\nint main(void) { while (clock() < 100000); }")
    program = compiled(Path("spin.c").resolve())
    perigee("run", "-o", "run", "--", program, env={"TAU_SAMPLING": "1"})
    assert any(row["samples"] != "0" for row in Run().table("samples"))


# ---- Terms on the command line ----

@pytest.mark.parametrize("typed, terms", [
    ("a=1,b=2", {"a": "1", "b": "2"}), ("a=1,2, b = 3,4", {"a": "1,2", "b": "3,4"}),
    ('a="x,b=2",c=3', {"a": '"x,b=2"', "c": "3"}), ("a='x,b=2", {"a": "'x", "b": "2"}),
    (r"a=x\,b=2", {"a": "x,b=2"}), (r"a=cc -Wl,-R=c:\\d", {"a": r"cc -Wl,-R=c:\\d"})])
def test_a_comma_in_the_metadata_option_parts_terms_but_not_values(typed, terms):
    assert messages(perigee("run", "-o", "run", "--metadata", typed, "--", "true")) == []
    assert custom_terms() == terms


def test_set_takes_one_term_and_says_so():
    [message] = messages(perigee("metadata", make_run("run"), "--set=a=1,b=2"))
    assert "a --set of its own" in message and custom_terms() == {"a": "1,b=2"}


def test_a_misspelt_term_is_told_of_wherever_it_is_typed():
    typed = "run.experimnet=x"
    Path("case.env").write_text(typed)
    for words in (["run", "-o", "job", "--metadata", typed, "--", "true"],
                  ["db", "add", make_run("run"), "--set", typed],
                  ["metadata", "run", "--set", typed], ["metadata", "run", "--merge=case.env"]):
        assert ("run.experimnet is no term of the dictionary, so it becomes custom.run.experimnet; "
                "the term is run.experiment") in perigee(*words, env={"PERIGEE_DB": "d.db"}).stderr
    database = File("d.db")
    assert "there is run.processes" in database.db("search", "run.proceses=1", status=1).stderr
    assert "no run has the term custom.atmos" in database.db("search", "custom.atmos!=1").stderr


@pytest.mark.parametrize("key, advice", [
    ("aplication.name", "application.name"), ("Run.Name", "run.name"),
    ("run.enviroment.OMP_NUM_THREADS", "run.environment.*"), ("run.input[2].pth", "[].path"),
    ("system.colour", "--dictionary"), ("mesh", None), ("solver.name", None), ("runs", None),
    ("custom.run.experimnet", None), ("run.experiment", None)])
def test_only_keys_that_look_like_the_dictionarys_are_doubted(key, advice):
    said = messages(perigee("metadata", make_run("run"), "--set", f"{key}=x"))
    assert [advice in line for line in said] == ([True] if advice else [])


# ---- Filters ----

def unmatched():
    report = " ".join(Run().report("--top=all").split())
    found = re.search(r"matched no region: ((?:'.*?'(?:, )?)+)", report)
    return re.findall("'(.*?)'", found[1]) if found else []


def test_the_report_names_the_patterns_and_groups_that_matched_nothing(script):
    idle = ["swe*", "sweep # too short", "Sweep", "sweep()"]
    Path("filter").write_text("\n".join([
        "BEGIN_EXCLUDE_LIST", *idle, "solve", '"sol#"  # the same again', "END_EXCLUDE_LIST",
        "BEGIN_FILE_EXCLUDE_LIST", "*.h", "END_FILE_EXCLUDE_LIST"]))
    play(script, "begin sweep; end sweep; begin solve; end solve; register write io; "
                 "begin write; end write",
         env={"PERIGEE_FILTER": "filter", "PERIGEE_SKIP_GROUPS": "io,IO"})
    assert set(Run().totals()) == {"sweep"} and unmatched() == [*idle, "*.h", "IO"]


def test_a_pattern_that_one_rank_needs_is_not_named(compiled):
    Path("ranks.c").write_text("""#include <mpi.h>
        #include <perigee.h>
        int main(void) {
            int rank;
            MPI_Init(0, 0);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            if (rank == 2) { perigee_begin("output"); perigee_end("output"); }
            return MPI_Finalize();
        }""")
    program = compiled(Path("ranks.c").resolve(), *link_flags(mpi=True), compiler=OPEN_MPI.cc)
    Path("filter").write_text("BEGIN_EXCLUDE_LIST\noutput\nouptut\nEND_EXCLUDE_LIST\n")
    perigee("run", "-o", "run", "--filter=filter", "--", *OPEN_MPI.launch(3), program)
    assert unmatched() == ["ouptut"]


# ---- The name of the output ----

@pytest.mark.parametrize("command, name, form", [
    ("report a", "x.html", "html"), ("report a", "X.JSON", "json"), ("report a", "x.txt", "text"),
    ("compare a --to b", "x.md", "markdown"), ("compare a --to b", "x.htm", "html"),
    ("scaling a b", "x.json", "json"), ("export a", "x.json", "json"),
    ("export a", "x.folded", "folded"), ("db list", "x.csv", "csv")])
def test_the_suffix_of_the_output_chooses_the_format(command, name, form):
    File("runs.db").add(make_run("a"), make_run("b", ranks=2))
    perigee(*command.split(), "--db=runs.db", "-o", name)
    perigee(*command.split(), "--db=runs.db", "--format", form, "-o", "wanted")
    assert Path(name).read_text() == Path("wanted").read_text()


def test_a_given_format_wins_and_a_suffix_without_one_is_told_of():
    assert messages(perigee("report", make_run("run"), "--format=json", "-o", "x.html")) == []
    assert json.loads(Path("x.html").read_text())
    [message] = messages(perigee("export", "run", "-o", "x.xml"))
    assert "the format is csv" in message
