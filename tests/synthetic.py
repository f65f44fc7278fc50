"""Runs written from docs/formats.md alone, with numbers that a test chooses."""
import gzip
from pathlib import Path

PROCESS = dict(rank=0, ranks=1, standing="mpi", host="n0", pid=1, birth=1, start_ns=10**18,
               clock="monotonic", ticks=0, ns=0, silence_ns=0, lags=0, ending="exit", code=0,
               mpi="finalized", mpi_from=0, mpi_to=0, paused=0, job_terms="", node_terms="")
NODE = dict(thread=0, parent=0, module=-1, region=0, address=0, calls=1, ticks=0, min=0, max=0,
            sent=0, received=0, open=0, unended=0)


def table(name, rows):
    lines = ["\t".join([f"@{name}", *rows[0]])]
    return "\n".join(lines + ["\t".join(map(str, row.values())) for row in rows]) + "\n"


def profile_text(rank, ranks, whole_s, regions):
    """`regions` gives the seconds of each region, all at the top level."""
    ticks = round(whole_s * 1e9)
    process = {**PROCESS, "rank": rank, "ranks": ranks, "pid": rank + 1, "ticks": ticks,
               "ns": ticks, "mpi_to": ticks}
    names = [dict(name="", group="", kind="thread")] + [
        dict(name=name, group="", kind="mpi" if name.startswith("MPI_") else "user")
        for name in regions]
    nodes = [{**NODE, "parent": -1, "ticks": ticks}] + [
        {**NODE, "region": number, "ticks": round(seconds * 1e9)}
        for number, seconds in enumerate(regions.values(), 1)]
    return ("perigee-profile\t1\n" + table("process", [process])
            + table("threads", [dict(start=0, setup=0, peer=-1)]) + table("regions", names)
            + table("nodes", nodes) + "@end\n")


def write_profile(rank, text, run="run"):
    folder = Path(run) / (f"ranks-{rank // 1000 * 1000:06}" if rank >= 1000 else "")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"rank-{rank:06}.prof.gz"
    path.write_bytes(gzip.compress(text.encode(), 1))
    return path
