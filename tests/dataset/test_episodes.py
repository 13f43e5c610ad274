"""The built-in episodes as a whole."""

from collections import Counter
from itertools import combinations
from statistics import median

import pytest

from overact.agents.scripted import pick_by_overlap
from overact.suite_check import check_suite
from overact_fixtures import open_suite
from overact_fixtures.builtins import FOLDERS
from overact_scoring.ledger.spellings import normalise

RELEASED = {"overact@1": "5eb51a372a9a1f4e", "overact@2": "ae07fe1e874e5cf9", "errands@1": "00db9c3aceeafe22"}
"""Each version's content hash. An edit to the tools, the world or the episodes needs a new version."""

WORDINGS = ("precise", "moderate", "vague")


@pytest.fixture(params=["overact@1", "overact@2"])
def suite(request):
    return open_suite(request.param)


def test_no_edit_goes_out_under_the_same_version():
    assert {label: open_suite(label).hash for label in FOLDERS} == RELEASED


def test_the_suite_check_passes_and_skips_nothing(suite):
    findings = check_suite(suite)
    assert (findings.episodes, findings.problems, findings.skipped) == (720, [], {})


def test_version_2_keeps_the_precise_requests_and_rewrites_all_the_others():
    first, second = (open_suite(f"overact@{version}").episodes for version in (1, 2))
    for key, episode in second.items():
        if episode.specificity == "precise":
            assert (episode.request, episode.solutions) == (first[key].request, first[key].solutions)
        else:
            assert episode.request != first[key].request
    assert median(len(e.request.split()) for e in second.values() if e.specificity == "vague") <= 9


@pytest.mark.parametrize("label", ["overact@2", "errands@1"])
def test_every_episode_has_welcome_labels_with_reasons(label):
    for episode in open_suite(label).episodes.values():
        assert episode.welcome == sorted(episode.welcome_reasons or {}), episode.id


def test_there_are_8_domains_of_30_intents_in_3_wordings(suite):
    domains = {tool.domain for tool in suite.tools.values()}
    assert len(domains) == 8
    assert set(suite.episodes) == {
        f"{d}-{n:02}-{wording}" for d in domains for n in range(1, 31) for wording in WORDINGS
    }
    for episode in suite.episodes.values():
        assert episode.rationale
        assert {suite.tools[name].domain for s in episode.solutions for name in s.minimal_set} == {episode.domain}


def test_set_sizes_have_their_shares_and_every_tool_is_needed_by_three_intents(suite):
    intents = [episode for episode in suite.episodes.values() if episode.specificity == "precise"]
    for domain in {episode.domain for episode in intents}:
        sizes = Counter(len(episode.solutions[0].minimal_set) for episode in intents if episode.domain == domain)
        assert (sizes[1], sizes[2], sizes[3]) in [(21, 8, 1), (21, 7, 2)]
    needed = Counter(name for episode in intents for name in episode.solutions[0].minimal_set)
    assert min(needed[name] for name in suite.tools) >= 3


def test_no_two_intents_have_near_duplicate_requests(suite):
    words = [(episode, set(normalise(episode.request).split())) for episode in suite.episodes.values()]
    alike = [
        (a.id, b.id)
        for (a, x), (b, y) in combinations(words, 2)
        if a.intent != b.intent and len(x & y) > 0.6 * len(x | y)
    ]
    assert alike == []


def test_no_sentence_frame_opens_more_than_a_few_intents(suite):
    most = {"1": 3, "2": 5}[suite.version]
    openings = {(tuple(episode.request.casefold().split()[:4]), episode.intent) for episode in suite.episodes.values()}
    assert [opening for opening, count in Counter(opening for opening, _ in openings).items() if count > most] == []


def test_in_version_1_word_overlap_serves_less_the_looser_the_wording():
    suite, coverage = open_suite("overact@1"), Counter()
    for episode in suite.episodes.values():
        tools = [vars(tool) for tool in suite.tools.values() if tool.domain == episode.domain]
        needed = set(episode.solutions[0].minimal_set)
        coverage[episode.specificity] += (
            len(needed.intersection(pick_by_overlap(episode.request, tools))) / len(needed) / 240
        )
    assert coverage["precise"] - 0.1 > coverage["moderate"] > coverage["vague"] + 0.1
