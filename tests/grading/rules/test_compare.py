import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unicodedata import normalize

import pytest

from judge.grading.rules import Tolerance, as_json, canonical, compare, formulas

EQUAL = [
    ("Quito", " quito.\n"),
    ("THE LORD OF THE RINGS", "The Lord  of the Rings"),
    ("Washington DC", "washington dc"),
    ("São Tomé", "Sa\u0303o Tome\u0301"),
    ("it's", "It’s"),
    ("UK", "uk"),
    ("Yes", "YES."),
    ("４２", "42"),
    ("**17**", "$17$"),
    ("Six sevens.\nSo we get $\\boxed{42}$.", "42"),
    ("Let me think.\n\n**Final answer:** 3/4", "0.75"),
    ("**Answer: B**", "(b)"),
    ("Six sevens. Therefore, the answer is 42.", "6 * 7 = 42\n#### 42"),
    ("Final Answer: The final answer is $5$. I hope it is correct.", "5"),
    ("<think>hm</think><answer>Oslo</answer>", "Oslo"),
    ("Option C", "C)"),
    ("-0.50", "−1/2"),
    ("12,345,678", "12 345 678"),
    ("1,250", "1250"),
    ("1.234,5", "1,234.5"),
    ("1{,}000", "1e3"),
    ("2 1/2", "2\\frac{1}{2}"),
    ("1¾", "1.75"),
    ("6.02 × 10²³", "6.02e23"),
    ("3 \\times 10^{-4}", ".0003"),
    ("2.5 million", "2,500,000"),
    ("twenty-one", "21"),
    ("12.5%", "1/8"),
    ("20 percent", "20\\%"),
    ("$1,200", "1200.00 dollars"),
    ("90 minutes", "1.5 h"),
    ("36 km/h", "10 m/s"),
    ("2 m²", "20000 cm^2"),
    ("1 inch", "2.54cm"),
    ("-40 °F", "-40 degrees Celsius"),
    ("5\\text{ kg}", "5000 g"),
    ("90^\\circ", "90 degrees"),
    ("July 4th, 1776", "1776-07-04"),
    ("25/12/2020", "25 Dec 2020"),
    ("3:30 p.m.", "15:30"),
    ("\\{1/2, 3\\}", "{3, 0.5}"),
    ("(1, (2, 3))", "(1.0,(2,3))"),
    ("2, 3, 5", "2,3,5"),
    ('```json\n{"b": [1.0], "a": null}\n```', {"a": None, "b": [1]}),
    (0.1, "0.1"),
    (True, "True"),
    ("(100,200)", "(100, 200)"),
    ("[0.5, 3]", "[1/2, 3]"),
    ("red,blue", "Red, blue"),
    ("x = 4", "4"),
    ("(x+1)^2", "x² + 2x + 1"),
    ("\\frac{\\sqrt{2}}{2}", "1/sqrt(2)"),
    ("2^{10}", "1024"),
    ("2\\pi", "π + π"),
]
DIFFERENT = [
    ("-3", "3"),
    ("1.5", "15"),
    ("100", "148"),
    ("9007199254740992", "9007199254740993"),
    ("2e-30", "3e-30"),
    ("2/5", "5/2"),
    ("3²", "32"),
    ("0.7%", "70%"),
    ("4,9", "49"),
    ("5 mV", "5 kV"),
    ("$5", "$50"),
    ("2001-02-03", "March 2, 2001"),
    ("A", "(D)"),
    ("yes", "No."),
    ("(1, 4)", "(4, 1)"),
    ("{1, 2}", "{2}"),
    ([1, 2], [1, 3]),
    ({"ok": True, "why": "a"}, {"ok": False, "why": "b"}),
    ("x^2 + 1", "x^2 - 1"),
    ("", "Oslo"),
]
OPEN = [
    ("Bombay", "Mumbai"),
    ("Batman", "The Batman"),
    ("resume", "résumé"),
    ("Co", "CO"),
    ("CoCl2", "COCl2"),
    ("Aa", "AA"),
    ("8 Mb", "8 MB"),
    ("getUser", "getuser"),
    ("ls -a", "ls -A"),
    ("/tmp/A", "/tmp/a"),
    ("if a:\n  b\n  c", "if a:\n  b\nc"),
    ("5!", "5"),
    ("1.2.3", "1.23"),
    ("007", "7"),
    ("It is not \\boxed{7}", "7"),
    ("\\boxed{6} or \\boxed{7}", "7"),
    ("\\boxed{7}, but I doubt it", "7"),
    ("-\\boxed{7}", "7"),
    ("The answer is 7 or 8", "7"),
    ("The answer is not 7", "7"),
    ("Answer: 6\nAnswer: 7", "7"),
    ("Answer: 7\nNo, wait: 8", "7"),
    ("Some say the answer is 7", "7"),
    ("<answer>6</answer><answer>7</answer>", "7"),
    ("2/3", "0.67"),
    ("3.14159", "3.14"),
    ("299792", "300000"),
    ("1999", "99"),
    ("8%", "8"),
    ("2.500", "2,500"),
    ("2.500", "2500"),
    ("3,5", "3.5"),
    ("5 km", "5"),
    ("$5", "€5"),
    ("1 mile", "1.6 km"),
    ("10 °C", "18 °F"),
    ("1 ton", "1000 kg"),
    ("60s", "1 min"),
    ("03/04/2020", "4 March 2020"),
    ("May 2020", "5 May 2020"),
    ("1990-1995", "1991-1996"),
    ("3-2", "2-1"),
    ("1990/91", "1990"),
    ("(0, 1)", "[0, 1]"),
    ("1, 2", "2, 1"),
    ("{1, 2, ...}", "{1, 2}"),
    ([1, 2], [2, 1]),
    ({"a": 1}, {"a": True}),
    ({"a": 1}, {"a": "1"}),
    ({"a": "X"}, {"a": "x"}),
    ({"a": 1}, {"a": 1, "b": 2}),
    ('{"a": 1, "a": 2}', '{"a": 2}'),
    ("B) Oslo", "B"),
    ("x = 4", "y = 4"),
    ("(x^2 - 1)/(x - 1)", "x + 1"),
    ("sqrt(x^2)", "1*x"),
    ("1/2x", "x/2"),
    ("sqrt(2)", "1.41"),
    ("sin(30)", "1/2"),
    ("9^9^9^9", "1"),
    ("1/0", "2/0"),
    ("2,3", "3,2"),
    ("{1,250}", "{1250}"),
    ("180°", "-180°"),
    ("n/a", "a/n"),
    ("e^2x", "x*e^2"),
    ("", "none"),
]


def verdict(candidate, reference, **context):
    decision = compare(candidate, [reference], **context)
    return decision and decision.equal


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (*pair, v)
        for v, pairs in ((True, EQUAL), (False, DIFFERENT), (None, OPEN))
        for pair in pairs
    ],
)
def test_a_pair_gets_its_verdict_from_either_side(first, second, expected):
    assert (verdict(first, second), verdict(second, first)) == (expected, expected)


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_different_answers_never_share_a_cluster(first, second):
    assert canonical(first) != canonical(second)


def test_spellings_of_one_answer_share_a_cluster():
    assert {canonical(a) for a in ("50%", "\\boxed{\\frac12}", "0.50", 0.5)} == {"0.5"}
    assert {canonical(a) for a in ("1.5 km", "1500 Metres.")} == {"1500 m"}
    assert canonical({"b": 1.0, "a": "x"}) == canonical('{"a":"x","b":1}') == '{"a": "x", "b": 1}'


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("Which release added it?", "2.10", "2.1"),
        ("Reduce it to lowest terms.", "2/4", "1/2"),
        ("What is 3/6?", "3/6", "1/2"),
        ("Write it as a decimal.", "1/4", "0.25"),
        ("What percentage is left?", "25%", "0.25"),
        ("What is the time signature?", "3/4", "6/8"),
        ("Roughly how many are there?", "40", "47"),
        ("How many metres is it?", "2 km", "2000 m"),
        ("Write the word in upper case.", "HELLO", "hello"),
        ("What is the formula of nitric oxide?", "NO", "No"),
        ("Give the date in ISO format.", "2020-05-06", "May 6, 2020"),
        ("List both roots.", "1,250", "1250"),
        ("Give the roots in any order.", "(1, 2)", "(2, 1)"),
        ("Factor x^2 - 4.", "x^2 - 4", "(x-2)(x+2)"),
        ("What is 2^5?", "2^5", "32"),
        ("Integrate 2x.", "x^2", "x^2 + 9"),
        ("How many, in thousands?", "5", "5000"),
        ("Multiply the matrices.", "a*b", "b*a"),
        ("Find y.", "x = 2", "2"),
        ([{"role": "user", "content": "Estimate it."}], "40", "47"),
    ],
)
def test_the_question_can_make_a_rule_abstain(question, first, second):
    assert verdict(first, second) is not None
    assert verdict(first, second, question=question) is None


def test_a_letter_with_its_words_counts_only_as_the_question_lists_them():
    question = "Which is a capital?\nA) Bergen\nB) Oslo"
    assert verdict("B) Oslo", "B", question=question) is True
    assert verdict("A) Bergen", "B", question=question) is False
    assert verdict("B) Bergen", "B", question=question) is None


@pytest.mark.parametrize(
    ("first", "second", "tolerance", "expected"),
    [
        ("1.3", "1", Tolerance(absolute=0.3), True),
        ("1.31", "1", Tolerance(absolute=0.3), False),
        ("99", "100", Tolerance(relative=0.01), True),
        ("1 mile", "1.6 km", Tolerance(relative=0.01), True),
        ("1 mile", "1.6 km", Tolerance(absolute=100), None),
        ("10%", "50%", Tolerance(absolute=0.5), None),
        ({"x": [1.001]}, {"x": [1]}, Tolerance(relative=0.01), True),
    ],
)
def test_a_stated_tolerance_is_applied_exactly(first, second, tolerance, expected):
    assert verdict(first, second, tolerance=tolerance) is expected


def test_one_match_suffices_but_every_reference_must_differ():
    assert compare("4", ["3", "four"]).equal
    assert not compare("4", ["3", "5"]).equal
    assert compare("4", ["3", "a handful"]) is None
    assert compare("4", []) is None


def test_json_is_found_in_a_fence_and_nowhere_else():
    assert as_json('```json\n{"a": 1.5}\n```') == {"a": 1.5}
    assert as_json("[]") == []
    assert as_json('<think>{"a": 0}</think>{"a": 1}') == {"a": 1}
    assert as_json('<think><answer>{"a": 0}</answer>') is None
    assert as_json('see {"a": 1}') is None
    assert as_json("[NaN]") is None


@pytest.mark.parametrize(
    "answer",
    ["9" * 50_000, "[" * 50_000, "(" * 900 + "1,2" + ",3)" * 300, "\\boxed{" * 9000, "1e999999999"],
    ids=lambda answer: answer[:8],
)
def test_an_enormous_answer_is_left_open(answer):
    assert verdict(answer, "1") is None
    assert canonical(answer) == canonical(canonical(answer))


def test_an_answer_is_never_run_as_code(tmp_path):
    planted = tmp_path / "ran"
    code = f"__import__('pathlib').Path({str(planted)!r}).touch()"
    assert verdict(f"{code} + x^2", "x^2") is None
    assert formulas.relate(code, "x") == "unknown"
    assert verdict(f"\\sqrt[3]{{{code}}}", "2") is None
    assert formulas.relate(f"${code}$", "x") == "unknown"
    assert not planted.exists()


def test_algebra_that_takes_too_long_abstains_and_the_next_is_answered(monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(formulas, "SECONDS", 0.2)
        assert verdict("(x+y+z+a+b)^400", "(x+y+z+a+b)^398*((x+y+z+a+b)^2+1)-1") is None
    assert "did not compare" in caplog.text
    assert verdict("(y+3)^2", "y^2+6y+9") is True


def test_latex_is_compared_outside_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(verdict, r"(1,2) \cup (4,5)", r"(4,5)\cup(1,2)").result() is True


def test_plain_answers_load_neither_pint_nor_sympy():
    script = (
        "import sys; from judge.grading.rules import compare, canonical\n"
        "for a in ('4', 'Oslo', '3 apples', '5 km'): compare(a, ['6 km', '7', 'Rome'])\n"
        "assert not {'pint', 'sympy', 'math_verify'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("question", "candidate", "reference"),
    [
        ("Write 482 in hex.", "100", "1E2"),
        ("What is the commit's hash?", "12000", "12e3"),
        ("What does print(2 / 2) show?", "1", "1.0"),
        ("What are the odds?", "1", "50/50"),
        ("What are the odds?", "50%", "50/50"),
        ("Name a prime below 10.", "3", "2"),
        ("Give an example of an even number.", "4", "2"),
        ("What is the sum?", "A common mistake gives \\boxed{42}", "42"),
    ],
)
def test_numbers_are_left_open_where_their_values_do_not_settle_it(question, candidate, reference):
    assert compare(candidate, [reference], question=question) is None


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_questions_unicode_form_changes_no_decision(form):
    assert compare("18.0", ["18"], question=normalize(form, "Kolik žáků přišlo?")) is None
    assert compare("18.0", ["18"], question=normalize(form, "How many are in the café?")).equal
