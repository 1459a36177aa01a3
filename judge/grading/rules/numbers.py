"""Parse and compare numbers exactly, as fractions."""

import math
import re
import unicodedata
from decimal import Context as Precision
from decimal import Decimal, Inexact
from fractions import Fraction
from itertools import starmap
from typing import Literal, NamedTuple

from judge.grading.rules.decision import ANY_EXAMPLE, Context, Cue, RuleDecision, cue

MAX_DIGITS = 1000

Style = Literal["decimal", "fraction", "exponent", "words", "percent"]

FORM_ASKED = cue(
    r"simplif|simplest|lowest terms|reduc(?:e|ed)\b|convert|express\b|rewrit|expand|rationali[sz]"
    r"|factor(?:i[sz]|ed\b|\b(?! of))|as an? (?:\w+ )?(?:fraction|decimal|percent|mixed|integer)"
    r"|notation|\w+ form\b|in (?:words|digits|figures|numerals)|spell"
)
ROUGH = cue(r"about (?:how|what)|approx|estimat|roughly|around how|order of magnitude|ballpark")
_MAY_DIFFER = cue(
    rf"{ROUGH.pattern}|in (?:thousands|millions|billions|cents|binary|octal|hex|base)|modulo"
    rf"|{ANY_EXAMPLE.pattern}"
)
_VERSION_ASKED = cue(
    r"version|release|section|chapter|verse|clause|paragraph|edition|episode|firmware|python"
    r"|ubuntu|ios\b|macos|kernel|introduced"
)
_DIGITS_ASKED = cue(r"significant (?:fig|dig)|sig\.? ?fig|decimal places?|d\.p\.|s\.f\.")
_PERCENT_ASKED = Cue(r"\b(?:what|which|as a|in|the) per ?cent|\(%\)|in %")
_NOT_A_RATIO = cue(r"date\b|when\b|day\b|signature|score|odds|vision|pressure")
_ODDS_ASKED = cue(r"odds\b")
# In hexadecimal or a program's output, 1e2 is not 100, and 1.0 is not 1.
_SPELLING_ASKED = cue(r"hex(?:adecimal)?\b|base[ -]16|hash\b|checksum|print\(|stdout|console\.log")
_LIST_ASKED = cue(
    r"list\b(?! price)|commas?\b|separated|respectively|what is the \w+ and"
    r"|rgb|coordinates|(?:what|which|the) point\b"
)
_SEVERAL_ASKED = cue(
    r"roots|solutions|zeros|values|numbers|integers|multiples|factors|divisors|terms"
    r"|dimensions|angles|pair\b|(?:both|all|and|are|were|solve|which|two|three|four|five)\b"
)
_ONE_ASKED = cue(
    r"how (?:many|much|far|long)|total\b|(?:sum|product|number|value) of|what (?:is|was)|multiply"
    r"|add\b|difference"
)
ANGLE_ASKED = cue(
    r"angle|degrees?\b|radian|circ\b|bearing|heading|rotat|phase|argument|longitude|azimuth|theta"
    r"|arc(?:sin|cos|tan)|(?:sin|cos|tan)\b|\d+°"
)

_ONE = Fraction(1)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SUPERSCRIPT_RUN = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
_PLAIN = re.compile(r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+")
_GROUPED = re.compile(
    r"[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?: [0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?"
)
_WHOLE = re.compile(r"[1-9][0-9]{0,30}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,10}")
_CONTINENTAL = re.compile(r"(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:\.[0-9]{3})+),[0-9]+")
_MAY_BE_LIST = re.compile(r"-?[0-9]+(?:[, ][1-9][0-9]*)+(?:\.[0-9]+)?")
_INTEGER = re.compile(r"-?[0-9]+")
_POINT_OR_GROUP = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_FRACTION = re.compile(
    r"(?:([1-9][0-9]*)(?: |(?=\\)))?(?:(0|[1-9][0-9]*) ?/ ?([1-9][0-9]*)"
    r"|\\[dt]?frac(?:\{(-?[0-9]+)\}|([0-9]))(?:\{([1-9][0-9]*)\}|([1-9])))"
)
_VULGAR = re.compile(r"([1-9][0-9]*)? ?([¼-¾⅐-⅞])")
_SEASON = re.compile(r"(?:1[0-9]|20)[0-9]{2}/(?:[0-9]{2}){1,2}|[0-9]{1,2}/(?:19|20)[0-9]{2}")
_EXPONENT = re.compile(
    r"([0-9.]+)(?:[eE]| ?(?:[x×*·]|\\times|\\cdot) ?10\^)"
    r"(?:([-+]?[0-9]{1,3})|\{([-+]?[0-9]{1,3})\}|\(([-+]?[0-9]{1,3})\))"
)
_PERCENT = re.compile(r"(.+?) ?(?:\\?%|per ?cent)", re.IGNORECASE)
_SCALES = {"hundred": 10**2, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES["trillion"] = 10**12
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_ONES.split())} | {
    f"{tens}{gap}{ones}" if unit else tens: 10 * ten + unit
    for ten, tens in enumerate(_TENS.split(), 2)
    for unit, ones in enumerate(_ONES.split()[:10])
    for gap in " -"
}


class Number(NamedTuple):
    value: Fraction
    written: str
    style: Style = "decimal"
    step: Fraction | None = None  # one unit of its last digit, if it may have been rounded
    other: Fraction | None = None  # its value in a locale that writes decimals with a comma
    certain: bool = True  # False for "3,8", which may be a list or a decimal

    @property
    def canonical(self) -> str:
        return write(self.value) if self.certain else self.written

    def times(self, factor: Fraction | int) -> "Number":
        value, step, other = (n and n * factor for n in (self.value, self.step, self.other))
        return self._replace(value=value or Fraction(0), step=step and abs(step), other=other)


def write(value: Fraction) -> str:
    """Give a decimal if there is an exact one, and otherwise a fraction in its lowest terms."""
    if value.denominator == 1:
        return str(value.numerator)
    try:
        exact = Precision(prec=MAX_DIGITS, traps=[Inexact]).divide(*value.as_integer_ratio())
    except Inexact:
        return str(value)
    return f"{exact:f}"


def carets(text: str) -> str:
    """Write 5² as 5^(2)."""
    return _SUPERSCRIPT_RUN.sub(lambda run: f"^({run[0].translate(_SUPERSCRIPTS)})", text)


def read_whole_number(text: str) -> Number | None:
    """Read the commonest answers as `read_number` does, in a fifth of its time."""
    if not _WHOLE.fullmatch(text):
        return None
    whole = int(text.replace(",", ""))
    other = Fraction(whole, 1000) if text.count(",") == 1 else None
    return Number(Fraction(whole), text, "decimal", _ONE, other)


def read_number(text: str) -> Number | None:
    if len(text) > MAX_DIGITS:
        return None
    if _PLAIN.fullmatch(text):
        return _decimal(text)
    bare = text.replace("{,}", ",").replace(",\\!", ",").replace("\\,", " ")
    percent = _PERCENT.fullmatch(bare)
    bare = percent[1] if percent else bare
    sign = -1 if bare.startswith("-") else 1
    number = _unsigned(bare[1:] if bare.startswith(("-", "+")) else bare)
    if number is None:
        return None
    if percent:
        return number.times(Fraction(sign, 100))._replace(written=text, style="percent")
    return number.times(sign)._replace(written=text)


def _decimal(text: str) -> Number:
    if "." not in text:
        return Number(Fraction(int(text)), text, "decimal", _ONE)
    places = len(text.partition(".")[2])
    digits = int(text.replace(".", ""))
    other = Fraction(digits) if places == 3 and _POINT_OR_GROUP.fullmatch(text) else None
    step = Fraction(1, 10**places)
    return Number(Fraction(digits, 10**places), text, "decimal", step, other)


def _unsigned(text: str) -> Number | None:
    if _PLAIN.fullmatch(text):
        return _decimal(text)
    if _GROUPED.fullmatch(text):
        number = _decimal(text.replace(",", "").replace(" ", ""))
        ambiguous = text.count(",") == 1 and "." not in text
        return number._replace(other=number.value / 1000 if ambiguous else None)
    if _CONTINENTAL.fullmatch(text):
        number = _decimal(text.replace(".", "").replace(",", "."))
        return number._replace(other=None, certain="." in text)
    if (match := _FRACTION.fullmatch(text)) and not _SEASON.fullmatch(text):
        top, bottom = (int(part) for part in match.groups()[1:] if part)
        if match[1] and not 0 < top < bottom:
            return None
        return Number(int(match[1] or 0) + Fraction(top, bottom), text, "fraction")
    if match := _VULGAR.fullmatch(text):
        part = Fraction(unicodedata.numeric(match[2])).limit_denominator(10)
        return Number(int(match[1] or 0) + part, text, "fraction")
    if (match := _EXPONENT.fullmatch(carets(text))) and _PLAIN.fullmatch(match[1]):
        scale = Fraction(10) ** int(match[match.lastindex or 0])
        return _decimal(match[1]).times(scale)._replace(style="exponent", other=None)
    return _worded(text.lower())


def _worded(text: str) -> Number | None:
    if text in NUMBER_WORDS:
        return Number(Fraction(NUMBER_WORDS[text]), text, "words", _ONE)
    count, _, scale = text.rpartition(" ")
    if scale in _SCALES and (count in NUMBER_WORDS or _PLAIN.fullmatch(count)):
        number = _unsigned(count)
        return number and number.times(_SCALES[scale])._replace(style="words")
    return None


def from_decimal(value: Decimal) -> Number | None:
    """Read a JSON number, whose point is never a group separator."""
    number = read_number(str(value))
    return number and number._replace(other=None, style="decimal")


def match_numbers(first: Number, second: Number, context: Context) -> RuleDecision | None:
    written = first.written + second.written
    if "/" in written and context.mentions(_ODDS_ASKED):
        return None  # odds of 50/50 are a chance of a half
    equal = first.value.as_integer_ratio() == second.value.as_integer_ratio()
    if not written.isdigit() and _may_be_list(first, second, equal, context):
        return None
    percent_and_bare = (first.style == "percent") != (second.style == "percent")
    if equal:
        if _form_may_matter(first, second, context):
            return None
        if percent_and_bare and first.value and context.mentions(_PERCENT_ASKED):
            return None
        return RuleDecision(True, "same number")
    pairs = [(one, other) for one in _readings(first) for other in _readings(second)]
    if percent_and_bare or context.mentions(_PERCENT_ASKED):
        # A bare "12" may stand for 12%.
        for bare, other in ((first, second), (second, first)):
            if bare.style != "percent":
                pairs.append((bare.times(Fraction(1, 100)), other))
    if tolerance := context.tolerance:
        within = [tolerance.allows(one.value, other.value) for one, other in pairs]
        # A tolerance of 0.5 between percentages may be meant in points or as a share.
        unclear = tolerance.absolute and "percent" in (first.style, second.style)
        if within[0] and first.certain and second.certain and not unclear:
            return RuleDecision(True, "within the tolerance")
        return None if any(within) else RuleDecision(False, "beyond the tolerance")
    if any(starmap(may_be_rounded, pairs)) or _is_short_year(first, second):
        return None
    if _may_be_same_angle(first, second, context) or _may_be_same_option(first, second, context):
        return None
    return None if context.mentions(_MAY_DIFFER) else RuleDecision(False, "different numbers")


def _may_be_list(first: Number, second: Number, equal: bool, context: Context) -> bool:
    """Whether "125,250" may be two numbers, and the comparison would then come out otherwise."""
    listed = _MAY_BE_LIST.fullmatch(first.written) or _MAY_BE_LIST.fullmatch(second.written)
    if not listed:
        return False
    if _members(first.written) == _members(second.written):
        return not equal  # the same members in another order
    if not equal and not context.tolerance:
        return False
    if context.mentions(_SEVERAL_ASKED) and not context.mentions(_ONE_ASKED):
        return True
    named = _members(listed[0]).issubset(_INTEGER.findall(context.text))
    return context.mentions(_LIST_ASKED) or (named and not context.repeats(listed[0]))


def _members(written: str) -> set[str]:
    return set(written.replace(" ", ",").split(","))


def _may_be_same_angle(first: Number, second: Number, context: Context) -> bool:
    """Whether two numbers are whole turns apart, or one angle in degrees and in radians."""
    if not context.mentions(ANGLE_ASKED):
        return False
    try:
        one, other = float(first.value), float(second.value)
    except OverflowError:
        return False
    small, large = sorted((abs(one), abs(other)))
    in_radians = math.isclose(small, math.radians(large), rel_tol=0.05)
    gap = abs(one - other)
    return in_radians or gap % 360 == 0 or abs(gap - math.tau) < 0.01


def _may_be_same_option(first: Number, second: Number, context: Context) -> bool:
    """Whether the question lists one number as the option that the other numbers: "2) 15"."""
    for label, text in ((first.written, second.written), (second.written, first.written)):
        if len(label) == 1 and text in context.text:
            option = rf"(?:^|[\s(]){label}[).:] +\$?{re.escape(text)}(?![0-9])"
            if re.search(option, context.text):
                return True
    return False


def _readings(number: Number) -> list[Number]:
    return [number] if number.other is None else [number, Number(number.other, number.written)]


def _form_may_matter(first: Number, second: Number, context: Context) -> bool:
    if first.written == second.written:
        return False
    if not (first.certain and second.certain) or context.mentions(_SPELLING_ASKED):
        return True
    if first.style == second.style != "fraction":
        dotted = "." in first.written and "." in second.written
        return (
            first.step is not second.step
            and first.step != second.step
            and (context.mentions(_DIGITS_ASKED) or (dotted and context.mentions(_VERSION_ASKED)))
        )
    terms = [re.findall("[0-9]+", number.written) for number in (first, second)]
    if first.style == second.style and terms[0] == terms[1]:
        return False
    # An unreduced fraction that appears in the question was copied, not worked out.
    unworked = [
        number.written
        for number, digits in zip((first, second), terms, strict=True)
        if number.style == "fraction" and digits[-1:] != [str(number.value.denominator)]
    ]
    if "/" in first.written and "/" in second.written and context.mentions(_NOT_A_RATIO):
        return True
    return context.mentions(FORM_ASKED) or (bool(unworked) and context.repeats(*unworked))


def may_be_rounded(first: Number, second: Number) -> bool:
    """Whether they could be one value, given to different precision."""
    # The usual cases come first, in integers: arithmetic on fractions is slow.
    (one, one_under), (other, under) = (
        first.value.as_integer_ratio(),
        second.value.as_integer_ratio(),
    )
    if first.step is second.step is _ONE and one % 100 and other % 100:
        return (one, one_under) == (other, under)
    one, other = one * under, other * one_under
    if one != other and 2 * abs(one - other) >= max(abs(one), abs(other)):
        return False
    gap, size = abs(first.value - second.value), max(abs(first.value), abs(second.value))
    whole = first.value.denominator == second.value.denominator == 1
    if not gap or (not whole and (first.step or second.step) and gap * 1000 <= size):
        return True
    for coarse, fine in ((first, second), (second, first)):
        step = coarse.step
        if step == 1 and gap * 20 <= size and coarse.value % 100 == 0:
            digits = str(coarse.value.numerator)
            step = Fraction(10 ** (len(digits) - len(digits.rstrip("0"))))
        if step and coarse.value and (fine.step is None or fine.step < step):
            steps = fine.value / step
            if coarse.value / step in (math.floor(steps), math.ceil(steps)) and gap * 2 < size:
                return True
    return False


def _is_short_year(first: Number, second: Number) -> bool:
    short, full = sorted((first.written, second.written), key=len)
    return len(short) == 2 and len(full) == 4 and full in (f"19{short}", f"20{short}")
