"""Clusters, components and correlations of generated runs, against NumPy and SciPy."""
import random
import re

import pytest

from support import Run, require
from synthetic import Profile, ticks_of

try:
    import numpy
    from scipy import stats
    from scipy.cluster import hierarchy, vq
except ImportError:
    numpy = None

OUTSIDE = "(outside all regions)"


@pytest.fixture(autouse=True)
def seeded():
    random.seed(1)


@pytest.fixture
def scipy():
    require(numpy, "python3-scipy")


def write(times, terms=lambda rank: {}, per_node=4, run="run"):
    """`times` has {region: seconds} for each rank."""
    for rank, regions in enumerate(times):
        profile = Profile(sum(regions.values()) + 1e-6, rank, len(times), terms(rank),
                          host=f"n{rank // per_node}",
                          mpi_from=ticks_of(regions.get("MPI_Init", 0)))
        for name, seconds in regions.items():
            if name != OUTSIDE:
                profile.call(0, name, seconds)
        profile.write(run)
    return Run(run)


def mine(*arguments, **options):
    return write(*arguments, **options).json()["mining"]


def working(seconds, noise=0.01, region="solve"):
    """A rank that works for about so long, and waits until ten seconds are up."""
    work = seconds * random.gauss(1, noise)
    return {region: work, "MPI_Wait": 10 - work}


def clusters(mining):
    return [cluster["ranks"] for cluster in mining["clusters"]]


def ranks_in(text):
    ranges = re.findall(r"(\d+)(?:-(\d+))?(?::(\d+))?", text)
    return [rank for first, last, step in ranges
            for rank in range(int(first), int(last or first) + 1, int(step or 1))]


def matrix(times):
    return numpy.array([list(regions.values()) for regions in times])


@pytest.mark.parametrize("region", ["solve", OUTSIDE])
def test_two_kinds_of_node_are_two_clusters_and_the_cpu_model_is_the_cause(region):
    def is_old(rank):
        return rank // 8 in (2, 5, 6)

    run = write([working(8 if is_old(rank) else 6, region=region) for rank in range(128)],
                lambda rank: {"system.cpu.model": "Old" if is_old(rank) else "New",
                              "system.cores": 8 if is_old(rank) else 16,
                              "system.memory": 2**36 + 4096 * (rank // 8),
                              "resource.rank[].cpus_allowed": str(rank % 8),
                              "custom.serial": f"S{rank // 8}"}, per_node=8)
    mining = run.json()["mining"]
    assert clusters(mining) == ["0-15,24-39,56-127", "16-23,40-55"]
    old = mining["clusters"][1]
    assert (old["size"], old["nodes"], old["whole_nodes"]) == (24, "n[2,5-6]", True)
    assert old["cause"].startswith('The likely cause is the CPU model: "Old" here, and "New" else')
    assert f"s more {'in solve' if region == 'solve' else 'outside all'}" in old["description"]
    for terms in old["causes"], mining["metadata"]:
        assert [term["key"] for term in terms] == ["system.cpu.model", "system.cores"]
    assert [point["cluster"] for point in mining["points"]] == list(map(is_old, range(128)))
    assert run.json()["mining"] == mining
    text = run.report("--view", "clusters")
    assert "2. 24 ranks (16-23,40-55) on 3 nodes (n[2,5-6])" in text and "the CPU model" in text
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("ranks, runs", [(4, 30), (8, 30), (30, 30), (300, 4)])
@pytest.mark.parametrize("draw", [lambda: random.gauss(5, 0.5), lambda: random.uniform(2, 8),
                                  lambda: 2 + random.expovariate(2)],
                         ids=["normal", "even", "long-tailed"])
def test_large_noise_is_seldom_split(ranks, runs, draw):
    found = [mine([working(draw(), 0) for _ in range(ranks)],
                  lambda rank: {"system.cpu.model": "AB"[rank // 4 % 2]}, run=f"run{number}")
             for number in range(runs)]
    split = sum(len(mining["clusters"]) > 1 for mining in found)
    assert split <= 1 and sum(bool(mining["metadata"]) for mining in found) <= runs // 10
    assert any("no separate groups" in mining["clusters"][0]["description"] for mining in found)


def test_noise_in_many_regions_is_one_cluster_without_correlations():
    mining = mine([{f"r{i}": random.uniform(1, 9) for i in range(40)} for _ in range(8)])
    assert clusters(mining) == ["0-7"] and not mining["correlations"]


@pytest.mark.parametrize("work, expected", [
    ([6, 6.1], ["0-1"]), ([6, 8], ["0", "1"]), ([6, 6, 6, 6], ["0-3"]),
    ([1, 6, 6, 6], ["1-3", "0"]),
    ([6, 6, 8, 8], ["0-1", "2-3"]), ([6] * 4 + [6.2] * 4, ["0-7"]), (range(1, 9), ["0-7"]),
    ([1, 6, 6, 6, 6, 6, 6, 9], ["1-6", "0", "7"]), ([6] * 40, ["0-39"]),
    ([2] * 30 + [5] * 20 + [8] * 10, ["0-29", "30-49", "50-59"])])
@pytest.mark.parametrize("noise", [0, 0.002])
def test_the_number_of_clusters(work, expected, noise):
    assert clusters(mine([working(seconds, noise) for seconds in work])) == expected


def test_one_rank_among_thousands_is_found_and_its_names_are_no_cause():
    mining = mine([working(9 if rank == 1234 else 5, 0.04) for rank in range(2000)],
                  lambda rank: {"custom.id": rank, "custom.name": f"r{rank}"})
    assert clusters(mining) == ["0-1233,1235-1999", "1234"]
    lone = mining["clusters"][1]
    assert (lone["nodes"], lone["whole_nodes"], lone["cause"]) == ("n308", False, None)


def test_the_regions_that_vary_least_are_pooled():
    times = [{f"r{i}": random.gauss(1, 0.01) for i in range(130)} for _ in range(40)]
    times[7]["r129"] = 20
    mining = mine(times)
    assert clusters(mining)[1:] == ["7"] and "more in r129" in mining["clusters"][1]["description"]
    assert mining["features"][-1] == "(30 other regions)"
    assert sum(mining["clusters"][1]["seconds"]) == pytest.approx(sum(times[7].values()))


def test_starting_mpi_sets_no_rank_apart():
    assert clusters(mine([{**working(6), "MPI_Init": 5 * (r < 4)} for r in range(8)])) == ["0-7"]


def test_time_outside_the_window_sets_no_rank_apart():
    for rank in range(8):
        before = 5 * (rank < 4)
        profile = Profile(10 + before, rank, 8, mpi_from=before * 10**9)
        profile.call(0, "MPI_Wait", 4)
        profile.write()
    assert clusters(Run().json()["mining"]) == ["0-7"]


def test_one_rank_has_nothing_to_mine():
    run = write([working(6)])
    assert run.json()["mining"] is None and "only one rank" in run.report("--view", "clusters")


@pytest.mark.parametrize("terms, cause", [
    (lambda r: {"resource.rank[].cpus_allowed": f"{r}" if r < 4 else f"{2 * r}-{2 * r + 1}"},
     'likely cause is the number of CPUs that a rank may use: "1" here, and "2" elsewhere'),
    (lambda r: {"custom.cells": 1000 + r + 1000 * (r < 4)}, '"2000 to 2003" here, and "1004 to'),
    (lambda r: {"custom.role": "\\x1b[2J"} if r < 4 else {}, '[2J" here, and not set elsewhere'),
    (lambda r: {"system.cpu.model": "AB"[r < 4]}, "The evidence is a single node")])
def test_other_causes(terms, cause):
    run = write([working(8 if rank < 4 else 6) for rank in range(12)], terms,
                per_node=4 if "node" in cause else 12)
    assert cause in run.json()["mining"]["clusters"][1]["cause"]
    assert "\x1b" not in run.report("--view", "clusters")


def mixed(ranks):
    """Regions that follow two hidden quantities, and one that follows neither."""
    hidden = [(random.random(), random.random()) for _ in range(ranks)]
    return [{name: 5 + a * x + b * y + random.gauss(0, 0.1) for name, (a, b) in
             dict(p=(3, 0), q=(2, 1), r=(-1, 2), s=(0, -1.5), t=(0, 0)).items()} for x, y in hidden]


@pytest.mark.parametrize("ranks", [12, 200])
def test_components_correlations_and_hierarchy_are_scipys(scipy, ranks):
    times = mixed(ranks)
    mining, points, names = mine(times), matrix(times), list(times[0])
    centred = points - points.mean(axis=0)
    _, singular, vectors = numpy.linalg.svd(centred, full_matrices=False)
    vectors *= numpy.sign([max(vector, key=abs) for vector in vectors])[:, None]
    assert [c["share"] for c in mining["components"]] == pytest.approx(
        singular**2 / sum(singular**2), abs=1e-5)
    for component, vector in zip(mining["components"], vectors):
        weights = {loading["name"]: loading["weight"] for loading in component["loadings"]}
        assert [weights[name] for name in names] == pytest.approx(vector, abs=1e-4)
    assert numpy.allclose([(p["x"], p["y"]) for p in mining["points"]], centred @ vectors[:2].T,
                          atol=1e-4)

    tests = {(names[a], names[b]): stats.pearsonr(points[:, a], points[:, b])
             for b in range(5) for a in range(b)}
    expected = {pair: r for pair, (r, p) in tests.items()
                if abs(r) >= 0.5 and p < 0.01 / len(tests)}
    assert expected and expected == pytest.approx(
        {tuple(sorted((c["a"], c["b"]))): c["r"] for c in mining["correlations"]}, abs=1e-5)

    leaves = [ranks_in(text) for text in mining["leaves"]]
    assert sorted(sum(leaves, [])) == list(range(ranks))
    for leaf in leaves:
        points[leaf] = points[leaf].mean(axis=0)
    linkage = hierarchy.linkage(points, "average")[ranks - len(leaves):]
    ours = numpy.array([[merge[key] for key in ("left", "right", "distance", "size", "rank_count")]
                        for merge in mining["hierarchy"]])
    assert numpy.allclose(ours[:, [2, 4]], linkage[:, 2:], atol=1e-5)
    assert hierarchy.is_valid_linkage(ours[:, :4]) and ours[-1, 3] == len(leaves)
    assert len(leaves) < ranks or numpy.allclose(ours[:, :4], linkage, atol=1e-5)


def test_the_clusters_are_those_of_scipys_k_means(scipy):
    times = [{"a": random.gauss(a, 0.2), "b": random.gauss(b, 0.2)}
             for a, b in [(2, 2)] * 90 + [(2, 5)] * 60 + [(6, 3)] * 30]
    mining, points = mine(times), matrix(times)
    centres, labels = vq.kmeans2(points, points[[0, 90, 150]], minit="matrix")
    assert [point["cluster"] for point in mining["points"]] == list(labels)
    columns = [mining["features"].index(name) for name in "ab"]
    seconds = numpy.array([cluster["seconds"] for cluster in mining["clusters"]])
    assert numpy.allclose(seconds[:, columns], centres)


def test_the_shares_of_metadata_are_adjusted_r_squared(scipy):
    cells = [random.randrange(1000, 2000) for _ in range(90)]
    times = [working(cells[rank] / 500 + rank % 3, 0.1) for rank in range(90)]
    mining = mine(times, lambda rank: {"custom.cells": cells[rank], "custom.kind": "abc"[rank % 3],
                                       "custom.coin": random.choice("ht")})
    work = matrix(times)[:, 0]
    f = stats.f_oneway(work[0::3], work[1::3], work[2::3]).statistic
    r = stats.pearsonr(cells, work)[0]
    assert {term["key"]: term["share"] for term in mining["metadata"]} == pytest.approx(
        {"custom.kind": 2 * (f - 1) / (2 * f + 87), "custom.cells": 1 - (1 - r * r) * 89 / 88},
        1e-4)
    assert f"in solve rises as it rises (r = {r:.2f})" in str(mining["metadata"])
