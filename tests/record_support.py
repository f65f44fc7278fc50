"""What the tests of the run record share."""
import gzip
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from support import ROOT, Run, execute, link_flags, require

SCHEMA = ROOT / "share" / "perigee" / "run.xsd"
NAMESPACES = {"": "urn:perigee:run"}


def output(*command, **options):
    return execute(*command, **options).stdout.strip()


def xmllint(path, status=0):
    require(shutil.which("xmllint"), "xmllint")
    return execute("xmllint", "--noout", "--nonet", "--schema", SCHEMA, path, status=status)


def valid_xml(run="run"):
    """The root of a run's run.xml, which xmllint must accept."""
    xmllint(Path(run, "run.xml"))
    return ElementTree.parse(Path(run, "run.xml")).getroot()


def find(element, path):
    return element.findall(path, NAMESPACES)


def items(terms, prefix, suffix=""):
    """The values of a list, such as items(terms, "run.library", ".path")."""
    return [value for key, value in terms.items()
            if key.startswith(prefix + "[") and key.endswith("]" + suffix)]


def plain_contents(run):
    """Every file's name and bytes, and the bytes again unpacked."""
    return {path: bytes(path.relative_to(run)) + data
            + (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else b"")
            for path, data in Run(run).contents().items()}


@pytest.fixture
def record(compiled):
    """record(*arguments) runs programs/record/terms.c, linked, and returns its valid run."""
    def run(*arguments, env=None, name="run", **options):
        execute(run.program, *arguments, env={"PERIGEE_OUTPUT": name, **(env or {})}, **options)
        valid_xml(name)
        return Run(name)

    run.program = compiled("record/terms.c", *link_flags())
    return run


def term_rows(terms):
    return "@terms\tkey\tvalue\ttype\torigin\n" + "".join(
        f"{key}\t{value}\ttext\tprocess\n" for key, value in terms.items())


def write_run(path, hosts, describe, ranks_per_node=1):
    """Writes the profiles of a finished run. describe(host) gives a node's terms."""
    path, ranks, sets = Path(path), len(hosts) * ranks_per_node, {}

    def write(name, text):
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(gzip.compress(text.encode(), 1))

    def set_name(terms):
        text = term_rows(terms)
        if text not in sets:
            name = sets[text] = f"{len(sets) * 2654435761 % 2 ** 32:08x}0000"
            folder = f"terms/{name[:2]}" if ranks > 1000 else "terms"
            write(f"{folder}/{name}.gz", f"perigee-terms\t1\n{text}@end\n")
        return sets[text]

    job = set_name({"application.name": "climate", "run.command": "climate --days 30"})
    for rank in range(ranks):
        host, place = hosts[rank // ranks_per_node], rank % ranks_per_node
        process = dict(rank=rank, ranks=ranks, standing="mpi", host=host,
                       pid=100000 + rank * 7919 % 3000000, birth=1, start_ns=1700000000 * 10 ** 9,
                       clock="monotonic", ticks=10 ** 9, ns=10 ** 9, silence_ns=0, lags=0,
                       ending="exit", code=0, mpi="finalized", mpi_from=0, mpi_to=10 ** 9, paused=0,
                       job_terms=job, node_terms="" if place else set_name(describe(host)))
        folder = f"ranks-{rank // 1000:03}/" if rank >= 1000 else ""
        write(f"{folder}rank-{rank:06}.prof.gz", "\n".join([
            "perigee-profile\t1",
            "\t".join(["@process", *process]), "\t".join(map(str, process.values())),
            "@threads\tstart\tsetup\tpeer", "0\t0\t-1",
            "@regions\tname\tgroup\tkind", "\t\tthread",
            term_rows({"resource.rank[].cpus_allowed": place}).rstrip(),
            "@nodes\tthread\tparent\tmodule\tregion\taddress\tcalls\tticks\tmin\tmax\tsent"
            "\treceived\topen\tunended", f"0\t-1\t-1\t0\t0\t1\t{10 ** 9}\t0\t0\t0\t0\t0\t0",
            "@end\n"]))
    return Run(path)
