"""Masking and anonymising may give runs of different inputs the same command."""
import pytest

from synthetic import Profile
from test_dashboard import add, dashboard
from test_studies import result_of


@pytest.mark.parametrize("arguments, is_hidden", [
    ("-p '***'", True), ("'--sort-key=***'", True), ("--case '[removed]'", True),
    ("--password '***' 'https://***@site/'", False)])
def test_every_study_says_that_hidden_arguments_may_differ(arguments, is_hidden):
    terms = {"run.command": f"app {arguments}", "application.version": "1"}
    for name, ranks, seconds in ("water", 1, 2), ("again", 1, 2.1), ("argon", 1, 8), ("two", 2, 1):
        for rank in range(ranks):
            profile = Profile(seconds, rank, ranks, terms)
            profile.call(0, "solve", seconds)
            profile.write(name)
    add("water", "argon")
    for said in (result_of("compare", "water", "--to", "argon")["caveats"],
                 result_of("scaling", "water", "argon", "two")["warnings"],
                 dashboard("--pages", "0").stderr):
        assert ("masked or removed" in str(said)) == is_hidden
    assert result_of("scaling", "water", "again", "two")["warnings"] == []
