"""Extract the answer from an output: drop thinking and run-on text, then remove its wrappers."""

import re
import unicodedata
from functools import lru_cache

from judge.core.search import quick_search
from judge.grading.rules.decision import cue
from judge.grading.rules.language import language

_TAGS = "think|thinking|thought|reasoning|scratchpad|seed:think"
_OPEN = rf"<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
_CLOSE = rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
_THINKING_TAG = re.compile(rf"(?P<open>{_OPEN})|{_CLOSE}", re.IGNORECASE)
_END_OF_TURN = re.compile(
    r"<\|(?:endoftext|end_of_text|im_end|im_start|eot_id|end|return|user)\|>|<end_of_turn>|<eos>"
    r"|\[INST\]"
)
_LABELS = (
    "question|problem|exercise|user|human|instruction|frage|aufgabe|pregunta|problema|pergunta"
    "|domanda|problème|exercice|swali|вопрос|задача|问题|問題|题目|질문|문제|โจทย์|คำถาม|প্রশ্ন|ప్రశ్న"
)
_NEW_QUESTION = re.compile(
    rf"(?:^[ \t#*>\[]*(?:(?:next|new|another|follow-up|bonus) )?"
    rf"(?:(?:{_LABELS}|(?-i:Q))(?: ?#?\d+)?|(?:example|task) \d+)"
    r"(?:\** ?[:：\]]|\**[ \t]*$|(?<=\d)[.)])"
    r"|(?<=[.\d}$] )(?-i:Question|Problem|Q|User|Human):)\**\s*(?=(?P<question>.{0,500}))",
    re.IGNORECASE | re.MULTILINE,
)
_POSES_PROBLEM = re.compile(
    r"(?:^|[.,] )(?:[Ww]hat|[Hh]ow|[Ww]hich) [^.?]{0,300}\?|[？¿]|(?:Wie|Combien) [^.?]{0,300}\?"
    r"|(?:similar|[Aa]nother|[Nn]ext|new) (?:problem|question|exercise)|(?:solve|[Tt]ry) this one"
)
_OWN_STEP = re.compile(
    r"^\W*(?:\d+[.)]|Step|Wait|Hmm|But|So\b|Now,|First|Then|Next,|Let)|\bI\b|\bwe\b"
)
_MAX_LINES = 200
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_NUMBER = re.compile(r"\d+")
# A fast search that rules out `_NEW_QUESTION` and `_POSES_PROBLEM` for most outputs.
_may_run_on = quick_search(
    r"[?？¿]|uestion|roblem|exercise|this one|Q:|User:|Human:"
    rf"|(?m:^)[ \t#*>\[]*(?i:{_LABELS}|q|next|new|another|follow|bonus|example|task)"
)

# Not NFKC, which would turn 5² into 52.
_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019", "'"),
        **dict.fromkeys("\u201c\u201d", '"'),
        **dict.fromkeys("\u2010\u2011\u2013\u2212", "-"),
        **dict.fromkeys("\u00a0\u2009\u202f\u3000", " "),
        **dict.fromkeys("\u00ad\u200b\u2060\ufeff"),
        **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
        "\u00b5": "\u03bc",
        "\u2044": "/",
        "\u3002": ".",
    }
)
_ENCLOSED = re.compile(
    r"```(?:[\w+-]*\r?\n|json)?((?:(?!```).)+)```|`([^`]+)`|\*\*([^*]+)\*\*|\"([^\"]+)\"|'([^']+)'"
    r"|\$\$([^$]+)\$\$|\$([^$]+)\$|\\\(((?:(?!\\\)).)+)\\\)|\\\[((?:(?!\\\]).)+)\\\]"
    r"|\\(?:text|textbf|mathrm|mathbf)\{([^{}]+)\}",
    re.DOTALL,
)
_OPENERS = "`*\"'$\\"
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_TAG = re.compile(r"<answer>(.*)</answer>\Z", re.DOTALL | re.IGNORECASE)
_EMOJI = "[✅✔✓☑👉➡→🎯📌💡🔹🔸🟢🟩🎉✨⭐🌟🏁🏆📦📝🧮🔢🧠🔑💰👍😊]\ufe0f?"  # none that means "wrong"
_DECORATED = re.compile(rf"(?:{_EMOJI} ?)*(\*\*[^*]+\*\*)\.?(?: ?{_EMOJI})*")
_TICKED_LINE = re.compile(r"[ #]*[✅✔✓☑👉➡🎯]\ufe0f? ?(\*\*[^*]+\*\*\.?)")
_OUTER_EMOJI = re.compile(rf"\A{_EMOJI} ?| ?{_EMOJI}\Z")
# "The answer is" in other languages. The rules read no other sentence in them.
_TRANSLATED = (
    r"(?:(?:also|daher|somit|donc|ainsi|por lo tanto|por tanto|entonces|portanto|quindi|итак),? )?"
    r"(?:(?:die |la |a )?(?:endgültige |richtige )?(?:antwort|respuesta|réponse|resposta|risposta"
    r"|jibu|ответ|উত্তর|సమాధానం)(?: finale?| correcta| correcte)?"
    r"(?: (?:ist|lautet|es|est|é|è|ni|হল)(?::| |$)| ?:)"
    r"|(?:所以|因此)?,?(?:最终)?答案(?:[是为為]:?|:)|答え[は:]|정답[은:]|คำตอบ(?:คือ|:))"
)
_MARKER = re.compile(
    r"(?:^|(?<=[.!] ))(?:(?:so|thus|therefore|hence),? )?(?:\#{1,4} )?"
    rf"(?:{_EMOJI} ?)?(?P<bold>\*\*)?(?:{_EMOJI} ?)?"
    r"(?:(?:the |my )?(?:final |correct )?answer(?: is\b(?::| )| ?:|(?=\*\*:))"
    rf"|final answer(?=\*\*|$)|{_TRANSLATED})"
    r"(?(bold)(?:(?P<closed>\*\*):?)?)|^\#{4} (?=[-$]?\d[\d,./]*$(?<!\.))",
    re.IGNORECASE | re.MULTILINE,
)
_ASCII_MARKER_WORDS = ("answer", "####", "antwort", "respuesta", "resposta", "risposta", "jibu")
_MARKER_WORDS = (*_ASCII_MARKER_WORDS, "réponse", "ответ", "উত্তর", "సమాధానం", "答", "정답", "คำตอบ")
_SIGN_OFF = " I hope it is correct."  # from the Minerva prompt, which many harnesses use

# These are searched for in the sentence that leads up to a box.
_SENTENCE_BREAK = re.compile(r"[.!?](?:\s|$)|(?<=[^\x00-\x7f])[.!?]")
_CONCLUSION = re.compile(r"(?:[,;]|\band) (?:so|thus|therefore|hence)\b,? ?")
_HEDGE = cue(
    r"(?:maybe|perhaps|possibly|might|guess\w*|unsure|unless|tempting|mistake\w*|erroneous\w*"
    r"|naive\w*|wrongly|incorrectly|think|believe|doubt|claims?|says?|sure|example|format|e\.g"
    r"|(?:wrong|incorrect|false)(?! \w+s\b)|not (?:true|the case|the answer))\b"
    r"|(?:if|without|otherwise)\b.*\bwould\b|(?:argue|distractor|other option)"
)
_NEGATION = cue(
    r"(?:not|no|never|cannot|neither|nor|or|either|except|instead|rather|unlikely"
    r"|impossible|differs?|different from|other than|reject\w*"
    r"|discard\w*|exclud\w*|extraneous|rules? out)\b|\w+n't"
)
# In "the number of ways that do not repeat is", the negation describes what was asked for.
_DESCRIPTION = re.compile(
    r"(?:(?:so|thus|therefore|hence),? )?the (?!(?:final |correct )?answer)(?!.*\b(?:is|are) "
    r"(?:either|\S+ or)\b).*(?<! it) (?:is|are|equals)"
)
# In "-\boxed{3}", "2\boxed{3}" or "at least \boxed{3}", the box is only a part of the answer.
_INCOMPLETE = re.compile(
    r"(?:[-+/^<>≠≤≥±×√]|[!<>]=|\d,|\d \*|\\(?:neq?|[lg]eq?|[lg]t|pm|times|cdot|sqrt|div|not ?=)"
    r"|\b(?:and|than|than or equal to|at least|at most|under|over|above|below|but|minus|negative"
    r"|exceeds?|plus|times|twice|(?:half|root|square) of|from \S+ to))\Z"
)
_MARKUP_BEFORE_BOX = ("**", "\\", "\\[", "\\displaystyle", "<answer>", "\n>")
# A few words after a box, such as "km" or "thousand", are kept as a part of the answer.
_BOX_TAIL = re.compile(
    rf"(?:(?:\$|\\\)|\*\*)?(?P<unit>(?: [a-z]+){{1,4}}))?"
    rf"(?:[\s.$*]|\\[)\]]|{_EMOJI}|です|입니다|</answer>)*"
)
_MAX_SENTENCE = 400
_MAX_LAYERS = 12


def final_reply(output: str, question: str = "") -> str | None:
    """Give the part of an output that replies to the question, or None if that is unclear."""
    if output.isalnum() or output.startswith(('{"', "{\n", '["', "[{", "```")):
        return output
    reply = output
    if "<" in output or "[" in output or "◁" in output:
        if (visible := _without_thinking(output)) is None:
            return None
        reply = _END_OF_TURN.split(visible, maxsplit=1)[0]
        if "<s>" not in reply:  # which is HTML
            reply = reply.partition("</s>")[0]
    if _may_run_on(reply if reply.isascii() else reply.encode(errors="replace")):
        return _before_new_question(reply, question)
    return reply.strip() or None


def _before_new_question(reply: str, question: str) -> str | None:
    labels = _NEW_QUESTION.finditer(reply)
    if label := next(labels, None):
        before = reply[: label.start()]
        if not _restates(label["question"], question, opens_reply=not before.strip()):
            reply = before
        elif next(labels, None):
            return None  # the later questions may be steps towards the answer
    reply = reply.strip()
    return None if not reply or _asks_new_question(reply, question) else reply


def _without_thinking(output: str) -> str | None:
    """Remove thinking blocks. Give None if one is never closed: its content is only a draft."""
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THINKING_TAG.finditer(output):
        if not thinking:
            # Some chat templates put the opening tag in the prompt.
            kept = [*kept, output[start : tag.start()]] if tag["open"] else []
        start, thinking = tag.end(), bool(tag["open"])
    return None if thinking else "\n".join([*kept, output[start:]])


def _restates(line: str, question: str, *, opens_reply: bool) -> bool:
    """Whether a line repeats the question. Only at the start of a reply may it paraphrase."""
    if not question:
        return opens_reply
    # In a few-shot prompt, the question is the last of several.
    start = max((label.start() for label in _NEW_QUESTION.finditer(question)), default=0)
    asked, tokens = set(_TOKEN.findall(question[start:].lower())), _TOKEN.findall(line.lower())
    new = [token for token in tokens if token not in asked]
    if any(map(str.isdigit, new)):
        return False
    return 2 * len(new) <= len(tokens) if opens_reply else all(len(word) < 4 for word in new)


def _asks_new_question(reply: str, question: str) -> bool:
    """Whether a later line, without a label, poses a problem with numbers not seen before."""
    first, *lines = reply.split("\n")
    seen_up_to = len(first)
    for line in lines[:_MAX_LINES]:
        if _POSES_PROBLEM.search(line) and not _OWN_STEP.search(line):
            seen = set(_NUMBER.findall(f"{question} {reply[: seen_up_to + 1]}"))
            if not seen.issuperset(_NUMBER.findall(line)):
                return True
        seen_up_to += len(line) + 1
    return False


def unwrap(text: str) -> str:
    """Remove an answer's wrappers. A hedged answer, or one followed by prose, is left as it is."""
    inner = text
    if not inner.isascii():
        inner = unicodedata.normalize("NFC", inner.translate(_TYPOGRAPHY))
    for _ in range(_MAX_LAYERS):
        inner = inner.strip()
        unwrapped = _unwrap_once(inner)
        if not unwrapped or unwrapped.isspace():
            return inner
        inner = unwrapped
    return text.strip()


def _unwrap_once(text: str) -> str | None:
    if text[:1] in _OPENERS and (enclosed := _ENCLOSED.fullmatch(text)):
        return enclosed[enclosed.lastindex or 0]
    if text.endswith(_SIGN_OFF):
        return text.removesuffix(_SIGN_OFF)
    if text.endswith(".") and not text.endswith(".."):
        return text[:-1]
    if "\\" in text and (boxed := _boxed(text)):
        return boxed
    lowered = text.lower()
    if lowered.count("<answer>") == 1 and (tagged := _TAG.search(text)):
        return tagged[1]
    words = _ASCII_MARKER_WORDS if text.isascii() else _MARKER_WORDS
    if found := [lowered.index(word) for word in words if word in lowered]:
        start = text.rfind("\n", 0, min(found)) + 1 if len(lowered) == len(text) else 0
        if markers := list(_MARKER.finditer(text, start)):
            return _announced(text, markers)
    if "**" in text and not text.isascii():
        *earlier, last = text.split("\n")
        # Several ticked lines are a checklist.
        if not any(map(_TICKED_LINE.search, earlier)):
            bold = (_TICKED_LINE if earlier else _DECORATED).fullmatch(last)
            return bold[1] if bold else None
    return None


def _boxed(text: str) -> str | None:
    boxes = [box for box in _BOX.finditer(text) if not text.startswith("}", box.end())]
    if not boxes or (end := _closing_brace(text, boxes[-1].end())) is None:
        return None
    last = boxes[-1]
    content = text[last.end() : end]
    agree = all(text.startswith(content + "}", box.end()) for box in boxes)
    tail = _BOX_TAIL.fullmatch(text, end + 1)
    if not (agree and tail and _asserts_box(text[: last.start()])):
        return None
    return content + (tail["unit"] or "")


def _asserts_box(before: str) -> bool:
    """Whether the text before a box presents it as the whole answer, with no hedge or negation."""
    lead = before = before[-_MAX_SENTENCE:]
    while (lead := lead.rstrip(" \t\r\n$(:")).endswith(_MARKUP_BEFORE_BOX):
        lead = lead.removesuffix(next(filter(lead.endswith, _MARKUP_BEFORE_BOX)))
    gap = before[len(lead) :]
    if "\n" in gap:
        # Only an unfinished sentence continues on the next line; a rule or a result does not.
        if ":" not in gap and (lead[-1:].isdigit() or lead.endswith(("---", ">", "\\]", "}"))):
            return True
    elif lead[-1:].isdigit() and ":" not in gap:
        return False
    sentence = _SENTENCE_BREAK.split(lead.rpartition("\n")[2])[-1].strip()
    labelled = ":" in gap or "\n" in gap or sentence.endswith("=")
    return not sentence or _is_assertion(sentence, labelled)


@lru_cache(maxsize=4096)
def _is_assertion(sentence: str, labelled: bool) -> bool:
    if _MARKER.fullmatch(sentence + ":"):
        return True
    clause = _CONCLUSION.split(sentence.lower())[-1]
    if _INCOMPLETE.search(clause, len(clause) - 30) or _HEDGE.occurs_in(clause):
        return False
    # A heading or a label such as "Area:" or "Area =" is too short to identify its language.
    if language(sentence) not in (("english", "unknown") if labelled else ("english",)):
        return False
    return not _NEGATION.occurs_in(clause) or _DESCRIPTION.fullmatch(clause) is not None


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for place in range(start, len(text)):
        depth += (text[place] == "{") - (text[place] == "}")
        if not depth:
            return place
    return None


def _announced(text: str, markers: list[re.Match[str]]) -> str | None:
    first = markers[0]
    answer = text[first.end() :].strip()
    answer = _OUTER_EMOJI.sub("", answer).strip() or answer
    if first["bold"] and not first["closed"]:
        answer = answer.removesuffix("**")
    # "Final answer: The answer is 4" is one answer, but two separate markers may give two.
    nested = len(markers) == 1 and _MARKER.match(answer) is not None
    if "\n" not in answer and (nested or not _MARKER.search(answer)):
        return answer
    if len(markers) == 2:  # such as "The answer is 4." and then "#### 4"
        earlier = text[first.end() : markers[1].start()].strip(" \n.*$")
        return earlier if earlier == text[markers[1].end() :].strip(" \n.*$") else None
    return answer if len(markers) == 1 and _ENCLOSED.fullmatch(answer) else None
