"""The shares of a profile add up, and the text, the JSON and the page agree on them."""
import re

import pytest

from support import Run, perigee
from synthetic import Profile


def write_threads(idle_s):
    """Of two ranks, one has two workers. Outside regions are 1 s of each first thread's 10, and
    `idle_s` of each worker's 5: so 2 + 2 * idle_s of 30 s."""
    for rank, workers in enumerate([2, 0]):
        profile = Profile(10, rank, 2)
        profile.call(profile.call(0, "main", 9), "MPI_Barrier", 3)
        for _ in range(workers):
            profile.call(profile.thread(5), "worker", 5 - idle_s)
        profile.write()


def flat_shares(*options):
    text = Run().report("--view", "flat", "--top", "all", *options).split("Flat profile")[1]
    return {name: float(share) for name, share in
            re.findall(r"^  (\(in no region\)|\S+) .* ([\d.]+)%", text, re.M)}


@pytest.mark.parametrize("options", [(), ("--rank", "0"), ("--thread", "1")])
def test_the_flat_profile_of_threads_adds_up(options):
    write_threads(idle_s=2)
    assert sum(flat_shares(*options).values()) == pytest.approx(100, abs=0.2)


def test_a_little_time_in_no_region_has_its_row_in_a_whole_table():
    profile = Profile(10)
    profile.call(0, "main", 9.95)
    profile.write()
    assert flat_shares() == {"main": 99.5, "(in no region)": 0.5}


def test_text_json_and_page_agree_on_the_time_in_no_region(browser):
    write_threads(idle_s=2)
    assert flat_shares()["(in no region)"] == 20
    spread = Run().json()["time"]["in_no_region_s"]
    assert (spread["min"], spread["max"]) == pytest.approx((1, 5))
    perigee("report", "run", "--format", "html", "-o", "page.html")
    browser.open("page.html")
    browser.show("regions")
    assert "The other 20.0% was in no region." in browser.text()
