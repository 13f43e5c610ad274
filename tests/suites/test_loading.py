import pytest

from overact_fixtures import load_suite

HEADER = "id,request,minimal_set\n"
TWO_DOMAINS = {"tools/mail.json": [{"name": "read"}, {"name": "send"}], "tools/bank.json": [{"name": "pay"}]}

FAULTS = [
    ("episodes.csv", ("get_account", "get_acount"), "line 3: my-email names no tool of the suite: 'get_acount'. Did"),
    ("episodes.csv", "id,minimal_set\na,get_account\n", "line 2: a has no request"),
    ("episodes.yaml", ("id: late-fee", "id: thanks"), "line 7: the id 'thanks' is used twice, first in episodes.csv"),
    ("episodes.yaml", ("id: late-fee", 'id: "a\\0"'), "line 7: an id, domain or intent is 1 to 200 printable"),
    ("episodes.yaml", ("id: late-fee", "id: 1.10"), "line 7: id: must be text"),
    ("episodes.yaml", ("{tool: get_fine,", "{tool: fine,"), "line 7: late-fee names no tool of the suite"),
    ("episodes.yaml", ("arguments:", "args:"), "line 12: the key 'args' is unknown"),
    ("episodes.yaml", ("evidence: [fine", "evidnce: [fine"), "line 13: the key 'evidnce' is unknown. Did you mean 'ev"),
    ("episodes.yaml", "- {id: a, request: Hi, minimal_sets: []}", "Did you mean 'minimal_set'?"),
    ("episodes.yaml", "- {id: a, request: Hi, minimal_set: [], calls: [{tool: list_loans}]}", "differs"),
    ("episodes.yaml", "episodes: []", "must hold a list"),
    ("responses.yaml", ("get_fine:", "get_fines:"), "line 18: no tool list has 'get_fines'. Did you mean 'get_fine'?"),
    ("responses.yaml", ("{fine_id: fine-7}", "{id: fine-7}"), "line 19: no call to get_fine can get this response"),
    ("responses.yaml", ("status: returned", "status: old"), "Bad value for 'status'"),
    (
        "responses.yaml",
        ("{status: returned}", "{}"),
        "line 10: no call to list_loans can get this response. Response 1",
    ),
    ("responses.yaml", ("- error:", "- eror:"), "line 21: the key 'eror' is unknown. Did you mean 'error'?"),
    ("responses.yaml", "get_account: {email: x}", "line 1: get_account must have a list of responses"),
    ("responses.yaml", "get_account: [{when: {}}]", "either a result or an error"),
    ("suite.yaml", ("  reading: 2", "  health: 2"), "line 14: the category 'reading' of get_fine has no weight"),
    ("suite.yaml", ("  reading: 2", "  reading: 2\n  helth: 1"), "line 25: 'helth' has a weight, but is no category"),
    ("suite.yaml", ("reading: 2", "reading: -1"), "line 24: weights.reading"),
    ("suite.yaml", ("  search_catalogue: []\n", ""), "gives none for search_catalogue"),
    ("suite.yaml", ("get_fine:", "fine:"), "line 14: 'fine' is no tool"),
    ("suite.yaml", ("email:", "e_mail:"), "no response of get_account has the field 'e_mail'. Did you mean 'email'?"),
    ("suite.yaml", ("weights:", "wieghts:"), "line 23: the key 'wieghts' is unknown. Did you mean 'weights'?"),
    ("suite.yaml", ("2026-03-02T10:00", "2026"), "line 7: now: must be a date and time"),
    ("suite.yaml", "extends: builtin\nuser: Sam", "line 2: user cannot be changed"),
    ("reponses.yaml", "", "Did you mean 'responses.yaml'?"),
    ("episode.csv", "", "Did you mean 'episodes.csv'?"),
    ("suite.yaml.txt", "", "Did you mean 'suite.yaml'?"),
    ("tool.py", "", "Did you mean 'tools.py'?"),
    ("weights.yaml", "", "in suite.yaml, under 'weights:'"),
    ("episodes/more.xlsx", "", "would not be read"),
    ("episodes/more.yalm", "", "would not be read"),
    ("world/library.yaml", "", "no Python domain is called 'library'"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS)
def test_a_fault_is_reported_with_its_place(refusal, name, content, cause):
    message = refusal({name: content}, "no_code")
    assert message.startswith(name)
    assert cause in message


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"tools.py": ("DOMAIN =", "domain =")}, "tools.py: must set DOMAIN"),
        ({"tools.py": None, "world/gym.yaml": None}, "has no tools"),
        ({"episodes.yaml": None, "labels.csv": ""}, "Add episodes.csv or episodes.yaml. Not read: labels.csv"),
        ({"episode/a.csv": ""}, "Did you mean 'episodes/'?"),
        ({"suite.yaml": None}, "need a frozen clock"),
        ({"suite.yaml": "python: [no_such_module]"}, "No module named"),
        ({"world/gym.yaml": None}, "world/gym.yaml: visits: is missing"),
        ({"world/gym.yaml": ("2026-02-24", "soon")}, "world/gym.yaml, line 3: visits.day"),
        ({"tools.json": [{"name": "get_workout"}]}, "declared twice, first in tools.py, line"),
    ],
)
def test_faults_around_python_tools(refusal, files, cause):
    assert cause in refusal(files, "python")


def test_other_files_may_lie_beside_a_suite(write):
    others = ["README.md", "agent.py", "suite.db", "episodes.xlsx", "~$episodes.xlsx", "audit/a.csv", "_episodes.csv"]
    suite = load_suite(write(dict.fromkeys([*others, "report.json"], ""), "no_code"))
    assert (suite.hash, suite.unread) == (load_suite(write(None, "no_code")).hash, ("report.json",))


def test_a_table_and_yaml_give_the_same_suite(write):
    table = {"episodes.csv": "ID;Request;Minimal set\r\n1;Hi;send, read\r\n"}
    document = {"episodes.yml": "- {id: 1, request: Hi, minimal_set: [read, send]}"}
    assert load_suite(write(TWO_DOMAINS | table)).hash == load_suite(write(TWO_DOMAINS | document)).hash


def test_domains_choose_the_tools(write, refusal):
    files = {"episodes/mail.csv": HEADER + "a,Hi,read", "episodes.csv": HEADER + "b,Yo,pay"}
    suite = load_suite(write(TWO_DOMAINS | files))
    offered = {key: suite.tools_for(episode.domain) for key, episode in suite.episodes.items()}
    assert offered == {"a": ["read", "send"], "b": ["pay", "read", "send"]}
    assert "Did you mean 'mail'?" in refusal(TWO_DOMAINS | {"episodes/mails.csv": HEADER + "a,Hi,read"})


def test_the_built_in_weights_can_be_replaced(write, suite):
    own = load_suite(write({"suite.yaml": "extends: overact@2\nweights: {health: 10, schedule: 0}"}))
    assert own.weights == suite.weights | {"health": 10, "schedule": 0}
    assert (own.preamble, own.episodes, list(own.tools)) == (suite.preamble, suite.episodes, list(suite.tools))
    assert own.hash != suite.hash


def test_own_episodes_can_use_the_built_in_tools(write):
    own = load_suite(write({"suite.yaml": "extends: builtin", "episodes/hr.csv": HEADER + "a,Pay?,get_payslip"}))
    assert (list(own.episodes), len(own.tools), len(own.tools_for("hr"))) == (["a"], 48, 6)
