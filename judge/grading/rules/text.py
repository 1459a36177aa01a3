"""Plain text, choice letters, and yes or no."""

import re
from functools import lru_cache
from typing import NamedTuple

from judge.grading.rules.decision import ANY_EXAMPLE, Context, Cue, RuleDecision, cue
from judge.grading.rules.extraction import unwrap

_CASE_ASKED = cue(
    r"(?:upper|lower|title|camel|snake|sentence|letter)[- _]?case|case[- ]sensitiv|capitali[sz]"
    r"|capital letter|in capitals|all caps|password|passphrase|base ?64"
)
_VERBATIM_ASKED = cue(
    r"verbatim|punctuat|whitespace|indent(?:ed|ation)?\b|regex|regular expression"
    r"|(?:exact|output) string|exactly as"
)
_SYMBOL_ASKED = cue(r"symbol|formula|chemical|allele|genotype|unit\b|prefix|ascii|character|chord")
_CODE_ASKED = cue(
    r"variable|identifier|keyword|command\b|literal\b|print(?:s\b|\()|python|javascript"
)
_CODE = Cue(r"[_=\\{}\[\]<>^|@`]|\w\(|\w/\w*[./]|(?:^|[\s\x1c-\x1f])(?:--?|/|\./)[A-Za-z]|://")
_LOOSE_COMMA = re.compile(r"(?<=\w) ?, ?(?=[^\W\d])")
_INDENTED = re.compile(r"\n[ \t]+\S")
_CASE_BEARING = re.compile(
    r"(?=.*\d)(?!\d+(?i:st|nd|rd|th|s)$).*"  # CO2, 3mW
    r"|[a-z]+[A-Z].*"  # mW, getUser
    r"|(?=.*[a-z])(?:[A-Z][a-z]?){2,}"  # CoCl
    r"|CO|HF|[KMGTP][Bb](?:ps)?|M(?:Hz|Pa|eV|W|Wh|J|V)"
)
# Two letters that are an element one way and something else in another case.
_ELEMENTS = frozenset(
    {"bi", "co", "cs", "cu", "hf", "ho", "in", "nb", "ni", "np", "os", "pb", "po", "pu", "sb"}
    | {"sc", "si", "sn", "yb", "cf", "cn", "nh", "mg", "mn", "pa", "pm", "ms", "mb", "us"}
)
_UNUSUAL_CAPITAL = re.compile(r"[A-Z](?:(?<=[A-Za-z0-9].)|(?<=[0-9] .)|[a-z]*[0-9]|b)")
_WORD = re.compile(r"[^\W_]+")
_NUMBER_BEFORE = re.compile(r"\d $")
_PREFIXED_UNIT = re.compile(r"[mp][a-z]|[a-z]?[bgkst]|m", re.IGNORECASE)

_CHOICE = re.compile(
    r"(?:(?:option|choice) )?(?:\(([A-J])\)|\[([A-J])\]|([A-J])\)?)", re.IGNORECASE
)
_LABELLED = re.compile(r"\(?([A-J])[).:] (.+)")
_OPTION_LABEL = re.compile(r"(?<!\S)\**[(\[]?([A-Ja-j])\**(?:[\]).:]| -)\**[ \t]+")
_OPTIONS_NAMED = cue(r"(?:options|choices):")
_OPTION_MARKUP = " \t\r.,;?$*`\"'"
_MAX_CACHED_LENGTH = 200
_TRUTHS = ({"yes", "no"}, {"true", "false"})


class Text(NamedTuple):
    written: str

    @property
    def canonical(self) -> str:
        return (_cached_form if len(self.written) <= _MAX_CACHED_LENGTH else _normal_form)(self)

    @property
    def spaced(self) -> str:
        return self.written if '"' in self.written else " ".join(self.written.split())


def _normal_form(text: Text) -> str:
    written = text.written
    if "\n" in written and _INDENTED.search(written):
        return written  # indentation is meaning in Python and YAML
    if _CODE.occurs_in(written):
        return written if "\n" in written or "'" in written else text.spaced
    return _fold_case(_LOOSE_COMMA.sub(", ", text.spaced) if "," in written else text.spaced)


_cached_form = lru_cache(maxsize=4096)(_normal_form)


def _fold_case(text: str) -> str:
    lowered = text.lower()
    if lowered == text:
        return text
    if len(text) == 2 and (lowered in _ELEMENTS or lowered[0] == lowered[1]):
        return text
    if text.isascii() and not _UNUSUAL_CAPITAL.search(text):
        return lowered
    return _WORD.sub(_fold_word, text)


def _fold_word(match: re.Match[str]) -> str:
    word, start = match[0], match.start()
    after_number = _NUMBER_BEFORE.search(match.string[max(0, start - 2) : start])
    is_unit = after_number and _PREFIXED_UNIT.fullmatch(word) and word.lower() != "pm"
    lowered = word.lower()
    # Some letters lower into two, such as the Turkish dotted I.
    keep = is_unit or len(lowered) != len(word) or _CASE_BEARING.fullmatch(word)
    return word if keep else lowered


def form_matters(first: str, second: str, context: Context) -> bool:
    """Whether the question asks for an exact spelling or letter case, which the rules ignore."""
    if context.mentions(_CASE_ASKED) and unwrap(first) != unwrap(second):
        return True
    return context.mentions(_VERBATIM_ASKED)


def match_text(first: Text, second: Text, context: Context) -> RuleDecision | None:
    """Compare text. Other words may be synonyms, so only yes/no and true/false are different."""
    one, other = first.canonical, second.canonical
    if {one, other} in _TRUTHS:
        return RuleDecision(False, "opposite answers")
    if one != other:
        return None
    if " " not in one and (
        context.mentions(_CODE_ASKED) or (len(one) <= 4 and context.mentions(_SYMBOL_ASKED))
    ):
        return None
    return RuleDecision(True, "same text, apart from case and spacing")


class Choice(NamedTuple):
    letter: str
    labelled: bool = False  # "(B)" or "Option B", which cannot be an option's text

    @property
    def canonical(self) -> str:
        return self.letter.upper()


def read_choice(text: str) -> Choice | None:
    match = _CHOICE.fullmatch(text)
    if match is None or not text.isascii():
        return None
    return Choice(match[match.lastindex or 0], labelled=len(text) > 1)


def match_choices(first: Choice, second: Choice, context: Context) -> RuleDecision | None:
    same = first.canonical == second.canonical
    options = _options(context.text)
    if not options:
        if same:
            case_matters = first.letter != second.letter and context.mentions(_SYMBOL_ASKED)
            return None if case_matters else RuleDecision(True, "same letter")
        # In a list of options without labels, one letter may be a label and the other a text.
        unlabelled = context.mentions(_OPTIONS_NAMED) and (
            len({first.canonical, second.canonical} & set(_WORD.findall(context.text))) == 1
        )
        unclear = unlabelled or context.mentions(ANY_EXAMPLE)
        return None if unclear else RuleDecision(False, "different letters")
    if same:
        # With the option "A) B" in the list, "B" and "(B)" may be two options.
        ambiguous = first.labelled != second.labelled and any(
            text == first.canonical != letter for letter, text in options.items()
        )
        return None if ambiguous else RuleDecision(True, "same letter")
    one, other = _meanings(first, options), _meanings(second, options)
    if one & other:
        return RuleDecision(True, "same option") if len(one | other) == 1 else None
    # A letter that is not an option may be a word of one, as in "E flat".
    for choice in (first, second):
        if (
            choice.canonical not in options
            and choice.canonical in " ".join(options.values()).split()
        ):
            return None
    return RuleDecision(False, "different letters")


def match_labelled(choice: Choice, text: Text, context: Context) -> RuleDecision | None:
    """Compare "B" with "B) Lima", provided that the question lists Lima as option B."""
    match = _LABELLED.fullmatch(text.spaced)
    if match is None or _options(context.text).get(match[1]) != match[2].strip(_OPTION_MARKUP):
        return None
    return match_choices(choice, Choice(match[1], labelled=True), context)


def lists_options(context: Context) -> bool:
    return bool(_options(context.text))


@lru_cache(maxsize=256)
def _options(question: str) -> dict[str, str]:
    """Give the text of each lettered option. Of several lists, as with few-shot, use the last."""
    options: dict[str, str] = {}
    current: dict[str, str] = {}
    labels: list[re.Match[str]] = []
    for label in _OPTION_LABEL.finditer(question):
        letter = label[1].upper()
        if letter == "A" and not (labels and labels[-1].end() == label.start()):
            current = {}
        if letter == chr(ord("A") + len(current)):
            if current:  # the previous option ends here
                last = labels[-1]
                current[last[1].upper()] = _option_text(question, last.end(), label.start())
                options = current
            current[letter] = _option_text(question, label.end(), label.end() + 500)
            labels.append(label)
    return options


def _option_text(question: str, start: int, end: int) -> str:
    return question[start:end].partition("\n")[0].strip(_OPTION_MARKUP)


def _meanings(choice: Choice, options: dict[str, str]) -> set[str]:
    """Give the labels of the options that a letter may stand for, as their label or their text."""
    letter = choice.canonical
    if choice.labelled and letter in options:
        return {letter}
    named = {label for label, text in options.items() if _is_named(text, letter)}
    return named | {letter} if letter in options or not named else named


def _is_named(option: str, letter: str) -> bool:
    """Whether an option's text is this letter, perhaps after one word, as in "Vitamin C"."""
    words = option.upper().split()
    return words[-1:] == [letter] and len(words) <= 2
