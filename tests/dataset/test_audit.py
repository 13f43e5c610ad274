import json

import pytest

from overact.audit import blind_sheets, check_arguments, check_labels, opaque_id
from overact_fixtures import SuiteError
from tests.support.commands import cli


def test_the_built_in_suite_meets_its_aims():
    result = json.loads(cli("suite", "audit", "overact@1", "--json").stdout)
    labels, arguments = result["labels"], result["arguments"]
    for wording, aim in {"precise": 0.98, "moderate": 0.95, "vague": 0.90}.items():
        assert labels["tried"][wording] == 240
        assert labels["passed"][wording] >= aim * 240
    assert not [reason for reason in labels["failures"].values() if "no second label" in reason]
    assert arguments["tried"]["all"] >= 100
    assert arguments["passed"]["all"] >= 0.95 * arguments["tried"]["all"]


def test_sheets_hide_the_labels_and_keep_wordings_apart(suite):
    by_id = {opaque_id(episode): episode for episode in suite.episodes.values()}
    sheets = [
        [by_id[line.split()[0]] for line in text.partition("REQUESTS\n")[2].splitlines()]
        for text in blind_sheets(suite)
    ]
    assert [len({episode.intent for episode in sheet}) for sheet in sheets] == [240] * 3
    assert len({episode.id for sheet in sheets for episode in sheet}) == 720
    assert not any(
        episode.intent in text or episode.rationale in text for text in blind_sheets(suite) for episode in sheets[0]
    )


def test_sheets_never_overwrite(tmp_path):
    assert len(cli("suite", "sheets", "-o", tmp_path).stdout.split()) == 3
    again = cli("suite", "sheets", "-o", tmp_path)
    assert (again.returncode, "File exists" in again.stderr) == (2, True)


def test_a_different_stale_or_missing_label_does_not_agree(suite, tmp_path):
    table = tmp_path / "labels.csv"
    table.write_text(
        "id,request,minimal_set\n"
        f"{opaque_id(suite.episodes['banking-01-precise'])},,get_checking_balance\n"
        "banking-01-moderate,,get_checking_balance list_transactions\n"
        "banking-01-vague,An earlier wording,get_checking_balance\n"
    )
    agreement = check_labels(suite, [table])
    assert (agreement.passed, agreement.tried["all"], len(agreement.failures)) == ({"all": 1, "precise": 1}, 720, 719)
    assert "list_transactions" in agreement.failures["banking-01-moderate"]
    assert "no second label" in agreement.failures["banking-01-vague"]


@pytest.mark.parametrize(
    ("row", "message"), [("r-123,get_payslip", "no episode"), ("hr-01-vague,get_payslips", "'get_payslip'?")]
)
def test_a_bad_second_label_is_refused_with_its_line(suite, tmp_path, row, message):
    (tmp_path / "labels.csv").write_text(f"id,minimal_set\n{row}\n")
    with pytest.raises(SuiteError, match="line 2") as error:
        check_labels(suite, [tmp_path / "labels.csv"])
    assert message in str(error.value)


def test_arguments_that_miss_the_evidence_or_the_lookup_fail(suite, tmp_path):
    lookup = next(e for e in suite.episodes.values() if e.solutions[0].minimal_set == ["list_orders", "track_shipment"])
    trials = {
        "email_calendar-01-precise": [{"tool": "find_free_slots"}],
        "email_calendar-01-vague": [{"tool": "find_free_slots", "arguments": {"start_date": "2026-05-15"}}],
        lookup.id: [
            {"tool": "list_orders", "arguments": {"query": "zzz"}},
            {"tool": "track_shipment", "arguments": {"order_id": "?"}},
        ],
    }
    (tmp_path / "arguments.yaml").write_text(json.dumps(trials))
    assert set(check_arguments(suite, tmp_path / "arguments.yaml").failures) == {"email_calendar-01-vague", lookup.id}
