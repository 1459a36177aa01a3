import math

import pytest

from judge import InputError, Judge, NotVerified, metrics
from judge.core.policy import Policy
from judge.metrics.headline import Headline


def trials(*by_task, **shared):
    return [
        {"id": f"{shared.get('subject')}-{task}-{trial}", "task_id": f"t{task}"}
        | {"trial": trial, "solved": solved, **shared}
        for task, results in enumerate(by_task)
        for trial, solved in enumerate(results)
    ]


def test_metrics_accept_nothing_but_released_scores(bundle):
    scores = bundle(trials([1]))
    for other in (list(scores), [{"solved": True}], str(scores.path), scores.to_pandas(), []):
        with pytest.raises(TypeError, match="only ReleasedScores"):
            metrics.pass_rate(other)
        with pytest.raises(TypeError, match="only ReleasedScores"):
            metrics.summarize(other)


@pytest.mark.parametrize("edit", [lambda t: t.replace("false", "true"), lambda t: t + t])
def test_scores_that_were_edited_after_loading_are_refused(bundle, edit):
    scores = bundle(trials([0, 1]))
    path = scores.path / "scores.jsonl"
    path.write_text(edit(path.read_text()))

    with pytest.raises(NotVerified):
        metrics.pass_rate(scores)


def test_repeating_each_trial_does_not_narrow_the_interval(bundle):
    once = metrics.pass_rate(bundle(trials(*[[1]] * 6, *[[0]] * 4)))
    often = metrics.pass_rate(bundle(trials(*[[1] * 20] * 6, *[[0] * 20] * 4)))

    # Clopper and Pearson's bounds for 6 of 10.
    assert (once.value, once.low, once.high) == pytest.approx((0.6, 0.262, 0.878), abs=0.01)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_judge_errors_stay_in_the_denominator(bundle):
    few = metrics.summarize(bundle(trials([1] * 60 + [0] * 35 + [None] * 5))).groups[0]
    many = metrics.summarize(bundle(trials([1] * 60 + [0] * 34 + [None] * 6, cost_usd=1))).groups[0]

    assert (few.pass_rate.value, few.pass_rate_range) == (0.6, (0.6, 0.65))
    assert many.pass_rate.value is many.cost_per_solved.value is many.pass_hat_k["1"] is None
    assert (many.pass_rate_range, many.errors) == ((0.6, 0.66), 6)


def test_pass_at_k_and_pass_hat_k_count_subsets_of_trials(bundle):
    scores = bundle(trials([1, 1, 0, 0], [1, 1, 1, 1], [0]))

    # Of the first task's six pairs, five hold a pass and one holds two. The third has no pair.
    assert metrics.pass_at_k(scores, 2).value == pytest.approx((5 / 6 + 1) / 2)
    assert metrics.pass_hat_k(scores, 2).value == pytest.approx((1 / 6 + 1) / 2)
    assert [each.tasks for each in metrics.summarize(scores).groups[0].trials] == [3, 2, 2, 2]
    assert metrics.pass_hat_k(scores, 5).note == "no task has 5 trials"


def test_two_subjects_runs_are_not_trials_of_each_other(bundle):
    summary = metrics.summarize(bundle(trials([1, 1], subject="a") + trials([0, 0], subject="b")))

    assert summary.groups[0].pass_at_k == {"1": 0.5, "2": 0.5}
    assert "pool 2 subjects" in summary.warnings[0]


def test_dispersion_is_given_between_tasks_and_between_trials(bundle):
    spread = metrics.summarize(bundle(trials([1, 1], [1, 0], [1, 0]))).groups[0].dispersion

    assert spread.between_tasks == pytest.approx(math.sqrt(1 / 12))  # of 1, 1/2 and 1/2
    assert spread.between_trials == pytest.approx(math.sqrt(2 / 9))  # of 1 and 1/3


def test_scores_give_their_distribution_and_the_quality_of_successes(bundle):
    rows = [
        {"score": s, "solved": s > 0.7, "band": "top" if s == 1 else None}
        for s in (0.25, 0.75, 0.75, 1)
    ]
    (group,) = metrics.summarize(bundle(rows)).groups

    assert [(b.low, b.runs) for b in group.score_distribution] == [(0.25, 1), (0.75, 2), (1, 1)]
    assert group.quality_among_successes.value == pytest.approx(2.5 / 3)
    assert (group.mean_score.value, group.bands) == (2.75 / 4, {"top": 1})
    fine = bundle([{"score": n / 100, "solved": False} for n in range(101)])
    bins = metrics.summarize(fine).groups[0].score_distribution
    assert [each.runs for each in bins] == [10] * 9 + [11]


def test_groups_come_in_numeric_order_with_the_unrecorded_last(bundle):
    sizes = ("16", None, "4", "large")
    scores = bundle([{"solved": 1, "fields": {"config": {"size": size}}} for size in sizes])

    assert list(metrics.pass_rate(scores, by="config.size")) == ["4", "16", "large", None]


def test_a_column_can_be_named_as_the_spreadsheet_shows_it(bundle):
    scores = bundle([{"solved": 1, "fields": {"task_type": "maths"}}])

    assert list(metrics.pass_rate(scores, by="Task Type")) == ["maths"]


def test_an_unknown_field_is_refused_with_those_that_exist(bundle):
    with pytest.raises(InputError, match=r"No run has the field `topik`.*topic"):
        metrics.pass_rate(bundle([{"solved": 1, "fields": {"topic": "maths"}}]), by="topik")


def test_too_many_groups_are_refused(bundle):
    with pytest.raises(InputError, match="2,001 groups"):
        metrics.summarize(bundle([{"solved": 1}] * 2001), by="id")


def test_a_pairwise_bundle_has_a_win_rate_and_no_pass_rate(bundle):
    # The longer side always wins, and A is the longer three times in four.
    gaps = [300, 200, 100, -200] * 25
    rows = [{"score": float(gap > 0), "length": gap, "instrument": "recorded"} for gap in gaps]
    scores = bundle([*rows, {"score": 0.5}], kind="pairwise")
    (group,) = metrics.summarize(scores).groups

    assert group.win_rate.value == pytest.approx(75.5 / 101)
    assert group.preferences.model_dump() == {"wins": 75, "ties": 1, "losses": 25}
    assert group.pass_rate is group.solved is group.cost_per_solved is None
    assert metrics.win_rate(scores, length_controlled=True).value < 0.65


def test_cost_counts_failed_attempts_and_charges(bundle):
    rows = trials([1, 1], [0, 0], cost_usd=1.0, cost_source="recorded")
    rows[0]["fields"] = {"charges": {"tools": 0.5}, "human_cost_usd": "1.5"}
    scores = bundle(rows)

    assert metrics.cost_per_solved(scores).value == 6 / 2
    assert metrics.cost_per_solved(scores, count="tasks").value == 6 / 1
    assert metrics.summarize(scores).groups[0].spend.charges_usd == {"human": 1.5, "tools": 0.5}
    assert Headline(scores.rows()).to_dict()["total_cost_usd"] == 6


@pytest.mark.parametrize(
    "unknown",
    [
        {},
        {"cost_usd": -1},
        {"cost_usd": 1e308},
        {"cost_usd": 1, "fields": {"charges": {"tools": "1,5"}}},
    ],
)
def test_one_unknown_cost_makes_the_total_unknown_not_lower(bundle, unknown):
    scores = bundle([{"solved": 1, "cost_usd": 2.0}, {"solved": 1, **unknown}])
    (group,) = metrics.summarize(scores).groups

    assert group.total_cost_usd is group.cost_per_solved is None
    assert "the cost of 1 of 2 runs is unknown" in group.missing["cost_per_solved"]
    assert Headline(scores.rows()).to_dict()["total_cost_usd"] is None


def test_with_nothing_solved_the_spend_is_given(bundle):
    cost = metrics.cost_per_solved(bundle(trials([0, 0], cost_usd=0.125)))

    assert (cost.value, cost.note) == (None, "no solves at this budget ($0.25 spent)")


def test_the_four_kinds_of_time_stay_apart(bundle):
    rows = [{"solved": 1, "wall_time_s": s, "fields": {"human_time_s": 3600}} for s in range(101)]
    (group,) = metrics.summarize(bundle(rows)).groups

    assert (group.times["wall_time_s"].p50, group.times["wall_time_s"].p95) == (50, 95)
    assert group.times["human_time_s"].p50 == 3600
    assert group.missing["active_time_s"] == "`active_time_s` is not recorded"


def test_results_become_frames_that_name_their_judge(bundle):
    scores = bundle(trials([1, 0], subject="a") + trials([1, 1], subject="b"))
    rates, summary = (
        metrics.pass_rate(scores, by="subject"),
        metrics.summarize(scores, by="subject"),
    )

    assert rates.to_pandas().set_index("subject")["value"].to_dict() == {"a": 0.5, "b": 1.0}
    assert summary.to_polars()["pass_rate"].to_list() == [0.5, 1.0]
    assert set(summary.to_pandas()["judge"]) == set(rates.to_polars()["judge"]) == {"simulated"}
    assert "Judge: simulated" in repr(rates)
    with pytest.raises(AttributeError, match="2 groups"):
        _ = rates.value


def test_a_notebook_shows_users_text_as_text(bundle):
    scores = bundle(trials([1], subject="<script>x</script>"))

    for result in (
        metrics.pass_rate(scores, by="subject"),
        metrics.summarize(scores, by="subject"),
    ):
        assert "&lt;script&gt;" in result._repr_html_()
        assert "<script>" not in result._repr_html_()
        assert "Judge: simulated" in result._repr_html_()


def estimates_in(data):
    if isinstance(data, dict) and set(data) == {"value", "low", "high"}:
        yield data
    elif isinstance(data, dict | list):
        for each in data.values() if isinstance(data, dict) else data:
            yield from estimates_in(each)


@pytest.mark.parametrize(("limit", "errors"), [(0.01, 4), (0.04, 4), (0.2, 10), (0, 2)])
def test_every_estimate_honours_the_policys_max_missing(bundle, limit, errors):
    results = [None] * errors + [1, 1, 0, 0] * 25
    fields = {"agents": 2, "message_tokens": 9, "proxy_score": 1}
    shared = {"cost_usd": 1, "cluster": "x", "fields": fields}
    tasks = [results[n : n + 2] for n in range(0, 100, 2)]
    rows = trials(*tasks, subject="a", **shared) + trials(*tasks, subject="b", **shared)
    scores = bundle(rows, policy=Policy(name="mine", max_missing=limit))
    summary = metrics.summarize(scores, baseline="a")

    found = list(estimates_in(summary.to_dict()))
    withheld = errors / 100 > limit
    assert len(found) > 25
    assert {each["value"] is None for each in found} == {withheld}
    assert ("No estimate is given" in summary._repr_html_()) == withheld


@pytest.mark.parametrize("name", ["stage", "cluster", "score", "status", "instrument", "bundle"])
def test_a_runs_field_wins_over_the_score_rows_key_of_that_name(home, name):
    runs = [{"output": "5"}] + [
        {"output": "4" if n % 5 < 3 else "5", name: "dev" if n < 5 else "test"} for n in range(10)
    ]
    scores = Judge("exact").grade(
        [{"id": str(n), "reference": "4"} | run for n, run in enumerate(runs)]
    )
    summary = metrics.summarize(scores, by=name)

    rates = {group.key[name]: group.pass_rate.value for group in summary.groups}
    assert (rates, summary.warnings) == ({"dev": 0.6, "test": 0.6, None: 0}, ())
    assert summary.groups[0].failures_by_stage == {"scoring": 2}
    assert list(scores)[-1].field(name) == "test"


def test_the_scores_own_key_is_used_when_asked_for_or_else_with_a_warning(bundle):
    shadowed = bundle([{"solved": n, "fields": {"stage": "dev"}} for n in (0, 1)])
    plain = metrics.summarize(bundle([{"solved": 0}, {"solved": 1}]), by="stage")

    assert list(metrics.pass_rate(shadowed, by="score.stage")) == ["scoring", None]
    assert [group.key["stage"] for group in plain.groups] == ["scoring", None]
    assert "the score's own `stage` is used" in plain.warnings[0]


def test_a_predictor_is_the_runs_field_and_not_the_score_that_it_predicts(bundle):
    scores = bundle([{"solved": n % 2, "fields": {"score": 0.5}} for n in range(10)])

    assert metrics.shortcuts(scores, predictors="score").value == 0.5


def test_a_frame_keeps_a_field_that_is_named_like_one_of_its_columns(bundle):
    scores = bundle([{"solved": n, "fields": {"policy": "greedy", "stage": "dev"}} for n in (0, 1)])

    for result in (metrics.pass_rate(scores, by="policy"), metrics.summarize(scores, by="policy")):
        (record,) = result.records()
        assert (record["by.policy"], record["policy"]) == ("greedy", "standard")
    frame = scores.to_polars()
    assert frame["stage"].to_list() == ["scoring", None]
    assert frame["fields.stage"].to_list() == ["dev", "dev"]
