import json
from pathlib import Path

import pytest

import judge
from judge.core.redaction import REDACTED, find_credentials, redact, redact_data
from tests.support.cli import run

# Put together here, so that no scanner takes this file for a leak.
SECRETS = {
    "sk-" + "Ab1" * 10: "export KEY={} now",
    "AKIA" + "Q7" * 8: "id {}.",
    "ghp_" + "x9" * 18: "({})",
    "hunter2hunter2": "postgres://me:{}@db/x",
    "abc123def456ghi": "Authorization: Bearer {}",
    "s3cr3tvalue": '{{"api_key": "{}"}}',
}


@pytest.mark.parametrize("secret", SECRETS)
def test_a_credential_is_found_and_blanked_and_the_rest_kept(secret):
    text = SECRETS[secret].format(secret)
    assert find_credentials({"steps": [text]}) == {secret}
    assert redact(text) == SECRETS[secret].format(REDACTED)


@pytest.mark.parametrize(
    "text", ["task-1234567890abcdefgh", "password: required", "the bearer of bad news", "risk-free"]
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_a_known_secret_is_blanked_where_nothing_marks_it():
    assert redact_data({"why": ["it printed plainword"]}, {"plainword"}) == {
        "why": [f"it printed {REDACTED}"]
    }


@pytest.fixture
def passwords(home, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", "clickhouse")


def test_ids_that_begin_with_a_locale_are_left_alone(home):
    ids = [f"sk-SK-translation-{n:04}" for n in range(3)]
    scores = judge.Judge("exact").grade([{"id": x, "reference": "4", "output": "4"} for x in ids])
    assert [(score.id, score.task_id) for score in scores] == list(zip(ids, ids, strict=True))


def test_subjects_that_are_also_passwords_keep_their_names(passwords):
    names = ["clickhouse", "postgres"]
    rows = [{"id": x, "task_id": "t", "subject": x, "reference": "4", "output": "4"} for x in names]
    judge.Judge("exact").grade(rows, "graded")
    ran = run("metrics", "graded", "--by", "subject", "--html", "report.html", "--json")
    assert sorted(group["key"]["subject"] for group in ran.json["groups"]) == names
    assert "REDACTED" not in Path("report.html").read_text()


@pytest.mark.parametrize(
    "secrets",
    [("sk-" + "Ab1" * 10, "sk-" + "Cd2" * 10), ('Own"Key-One', 'Own"Key-Two')],
)
def test_redacted_values_stay_distinct_and_secret(home, monkeypatch, secrets):
    monkeypatch.setenv("ONE_KEY", 'Own"Key-One')
    monkeypatch.setenv("TWO_KEY", 'Own"Key-Two')
    names = ("id", "task_id", "subject", "output", "tenant", "api_key")
    rows = [dict.fromkeys(names, secret) | {"reference": "4"} for secret in secrets]
    Path("runs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    one, other = judge.Judge("exact").grade("runs.jsonl", "graded", include_runs=True)
    for name in ("id", "task_id", "subject", "answer", "cluster", "tenant", "api_key"):
        assert one.field(name) != other.field(name), name
    assert (
        run("labels", "sample", "runs.jsonl", "--rubric", "exact", "--out", "s.csv").exit_code == 0
    )
    assert len(Path("s.csv").read_text().splitlines()) == 3
    written = [*Path("graded").iterdir(), *Path("human_labels").iterdir()]
    text = "".join(path.read_text() for path in written).lower()
    assert not any(secret[-7:].lower() in text for secret in secrets)


def test_a_raw_bundle_does_not_turn_a_wrong_answer_into_the_reference(passwords):
    with judge.RunWriter("raw", declared_runs=2) as raw:
        raw.add(id="wrong", reference="postgres", output="clickhouse")
        raw.add(id="right", reference="postgres", output="postgres")
    assert "postgres" not in Path("raw/runs.jsonl").read_text()
    assert [score.solved for score in judge.Judge("exact").grade("raw")] == [False, True]


def test_clusters_merge_in_a_task_whose_id_is_redacted(home):
    task = {"task_id": "sk-" + "Ab1" * 10, "reference": "3"}
    rows = [task | {"id": text, "output": text} for text in ("x+1", "1+x")]
    plain = [row | {"task_id": "t"} for row in rows]
    clusters = [[s.cluster for s in judge.Judge("exact").grade(each)] for each in (rows, plain)]
    assert clusters[0] == clusters[1] == [clusters[1][0]] * 2


@pytest.mark.parametrize("around", ["é", "\ud83d", "\0"])
@pytest.mark.parametrize("secret", SECRETS)
def test_a_credential_is_found_beside_any_character(secret, around):
    assert find_credentials(f"{around} {SECRETS[secret].format(secret)}") == {secret}
