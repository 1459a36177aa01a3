"""Quantities and sums of money. pint converts, and is loaded only when two units differ."""

import re
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from judge.grading.rules.decision import Context, Cue, RuleDecision, cue
from judge.grading.rules.numbers import Number, match_numbers, may_be_rounded, read_number, write

# Only units with one meaning are listed: pint would read "3 pm" as picometres, and a ton, a
# gallon, a month or a kilobyte has several sizes. Base unit: {symbol: its names}.
_UNITS = {
    "m": {
        "m": "meter metre",
        "km": "kilometer kilometre",
        "cm": "centimeter centimetre",
        "mm": "millimeter millimetre",
        "μm": "micrometer micrometre micron",
        "nm": "nanometer nanometre",
        "mi": "mile",
        "yd": "yard",
        "ft": "foot feet",
        "inch": "inch inches",
    },
    "kg": {"kg": "kilogram", "g": "gram", "mg": "milligram", "μg": "microgram", "lb": "lb"},
    "s": {
        "s": "second sec",
        "ms": "millisecond",
        "μs": "microsecond",
        "ns": "nanosecond",
        "min": "minute min",
        "h": "hour hr",
        "day": "day",
        "week": "week",
    },
    "m^3": {"L": "liter litre", "mL": "milliliter millilitre ml"},
    "m^2": {"ha": "hectare"},
    "m/s": {"mph": "mph", "kph": "kph"},
    "K": {"K": "kelvin", "°C": "celsius", "°F": "fahrenheit"},
    "W": {"W": "watt", "mW": "milliwatt", "kW": "kilowatt", "MW": "megawatt", "GW": "gigawatt"},
    "J": {"J": "joule", "kJ": "kilojoule", "MJ": "megajoule", "Wh": "", "kWh": "", "MWh": ""},
    "Hz": {"Hz": "hertz", "kHz": "kilohertz", "MHz": "megahertz", "GHz": "gigahertz"},
    "Pa": {"Pa": "pascal", "hPa": "", "kPa": "kilopascal", "MPa": "", "bar": "", "atm": ""},
    "N": {"N": "newton", "kN": "kilonewton"},
    "V": {"V": "volt", "mV": "millivolt", "kV": "kilovolt"},
    "A": {"A": "ampere amp", "mA": "milliampere"},
    "Ω": {"Ω": "ohm", "kΩ": "", "MΩ": ""},
    "mol": {"mol": "mole", "mmol": "millimole"},
}
_BASES = {symbol: base for base, units in _UNITS.items() for symbol in units}
_NAMES = {
    name + plural: symbol
    for units in _UNITS.values()
    for symbol, names in units.items()
    for name in names.split()
    for plural in ("", "s")
}
_CURRENCIES = {"$": "$", "\\$": "$", "€": "€", "£": "£", "¥": "¥", "₹": "₹"}
_CURRENCIES |= {"dollar": "$", "dollars": "$", "euro": "€", "euros": "€"}
# Never converted, but two amounts of the same one can be compared.
_UNCONVERTED = {"°": "°", "degree": "°", "degrees": "°", "^\\circ": "°", "^{\\circ}": "°"}
_UNCONVERTED |= {"year": "years", "years": "years", "month": "months", "months": "months"}

# Values within these relative differences may be the same measurement, rounded.
_MEASURING_ERROR = Fraction(1, 100)
_CONVERSION_ERROR = Fraction(1, 10)

_MONEY = re.compile(r"(-?)(\\?\$|[€£¥₹]) ?(.+)")
_SUFFIX = re.compile(r"(.*[0-9}¼-¾⅐-⅞])( ?)([^0-9 ].*)")
_POWER = re.compile(r"(square |sq |cubic )?([^\W\d²³]+|°[CF])(?:\^([23])|([²³]))?", re.IGNORECASE)
_LATEX_UNIT = re.compile(r"(?:\\[, ]|[ ~])*\\(?:text|mathrm)\{ ?([^{}]+)\}")
_UNIT_ASKED = cue(r"convert|express\b|units?\b")
_NAMED_UNIT = re.compile(r"\b(?:in|into|to|many) (?=(?:square |cubic |degrees )?([^\s?.,;:)/^]+))")
# Unit: (words by which a question implies it, words by which it allows another).
_IMPLIED_UNITS = {
    "$": (
        Cue(r"\bdollars?\b|\\\$\d|\$\d[\d,.]*\b(?![^$]*\S\$(?!\d))"),
        Cue(r"\bcents?\b|[€£¥₹]|euro|pound|thousand|[mb]illion|how many (?!dollars)"),
    ),
    "°": (cue(r"(?:in|many) degrees"), cue(r"radian")),
}
_SCALED = cue(r"hundreds|thousands|[mb]illions|dozens?\b")
_COUNTED = re.compile(r"(\S+) ([a-z]+)(?: (?:left|now|in total|in all|altogether|remaining))?")
_CHANGE = cue(r"change|differ|rise|rose|increas|decreas|drop|warmer|colder")


class Quantity(NamedTuple):
    number: Number
    unit: str
    base: str | None = None  # None: it is never converted

    def in_base(self) -> Number:
        if self.base in (None, self.unit):
            return self.number
        factor, offset = _conversion(self.unit, self.base)
        scaled = self.number.times(factor)
        return scaled._replace(
            value=scaled.value + offset, other=scaled.other and scaled.other + offset
        )

    @property
    def canonical(self) -> str:
        if not self.number.certain:
            return f"{self.number.written} {self.unit}"
        return f"{write(self.in_base().value)} {self.base or self.unit}"


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)


@cache
def _conversion(unit: str, base: str) -> tuple[Fraction, Fraction]:
    zero, one = (_registry().Quantity(Fraction(n), unit).to(base).magnitude for n in (0, 1))
    return Fraction(one - zero), Fraction(zero)


def read_quantity(text: str) -> Quantity | None:
    if money := _MONEY.fullmatch(text):
        return _quantity(money[1] + money[3], money[2])
    text = _LATEX_UNIT.sub(r" \1", text)
    match = _SUFFIX.fullmatch(text.rpartition("^")[0] if text.endswith(("^2", "^3")) else text)
    if match is None:
        count, _, unit = text.rpartition(" ")
        return _quantity(count, unit) if len(unit) > 2 else None
    unit = text[match.start(3) :]
    # Unspaced, these may be a decade, a thousand, a million or a flat's number.
    if not match[2] and unit in ("s", "K", "A"):
        return None
    return _quantity(match[1], unit)


def _quantity(amount: str, name: str) -> Quantity | None:
    unit = _unit(name)
    number = read_number(amount) if unit else None
    return Quantity(number, *unit) if unit and number and number.style != "percent" else None


def _unit(name: str) -> tuple[str, str | None] | None:
    if fixed := _CURRENCIES.get(name.lower()) or _UNCONVERTED.get(name.lower()):
        return fixed, None
    parts = [_simple_unit(part) for part in re.split(" ?/ ?| per ", name)]
    known = [part for part in parts if part]
    if len(known) < len(parts) or len(parts) > 2:
        return None
    bases = [base for _, base in known]
    if len(bases) == 2 and ("K" in bases or "m/s" in bases or bases[0] == bases[1]):
        return None
    return "/".join(symbol for symbol, _ in known), "/".join(bases)


def _simple_unit(name: str) -> tuple[str, str] | None:
    match = _POWER.fullmatch(re.sub(r"(?i)^degrees? (?=celsius|fahrenheit)", "", name))
    symbol = match and (match[2] if match[2] in _BASES else _NAMES.get(match[2].lower()))
    if not match or not symbol:
        return None
    if symbol == "mL" and match[2] in ("ML", "Ml"):
        return None  # megalitres
    powers = [power.strip().lower() for power in match.group(1, 3, 4) if power]
    if not powers:
        return symbol, _BASES[symbol]
    power = "^3" if powers[0] in ("cubic", "3", "³") else "^2"
    return (symbol + power, "m" + power) if _BASES[symbol] == "m" and len(powers) == 1 else None


def match_quantities(first: Quantity, second: Quantity, context: Context) -> RuleDecision | None:
    one, other = first.in_base, second.in_base
    if first.unit == second.unit:
        decision = match_numbers(first.number, second.number, context)
        measured = first.base is not None and context.tolerance is None
        close = measured and _within(first.number, second.number, _MEASURING_ERROR)
        same_angle = first.unit == "°" and (first.number.value - second.number.value) % 360 == 0
        return None if decision and not decision.equal and (close or same_angle) else decision
    if first.base is None or first.base != second.base or _prescribes_unit(context):
        return None
    if not (first.number.certain and second.number.certain):
        return None
    temperature = first.base == "K"
    if one().value == other().value:
        return (
            None
            if temperature and context.mentions(_CHANGE)
            else RuleDecision(True, "same quantity")
        )
    # A rise of 10 °C is one of 18 °F, and an absolute tolerance names no unit.
    if temperature or (context.tolerance and context.tolerance.absolute):
        return None
    if not context.tolerance and (
        _within(one(), other(), _CONVERSION_ERROR) or may_be_rounded(one(), other())
    ):
        return None
    return match_numbers(one(), other(), context)


def match_without_unit(number: Number, quantity: Quantity, context: Context) -> RuleDecision | None:
    """Call 18 equal to $18 or 18 km, if the question leaves no doubt about the unit."""
    if quantity.unit in _IMPLIED_UNITS:
        implied, rivals = _IMPLIED_UNITS[quantity.unit]
        is_implied = context.mentions(implied) and not context.mentions(rivals)
    else:
        named = {_unit(name) for name in _NAMED_UNIT.findall(context.text)} - {None}
        is_implied = named == {(quantity.unit, quantity.base)} and not context.mentions(_SCALED)
    return _equal_numbers(number, quantity.number, context) if is_implied else None


def match_counted(number: Number, text: str, context: Context) -> RuleDecision | None:
    """Call 12 equal to "12 pens left", if the question asks how many pens."""
    counted = _COUNTED.fullmatch(text)
    if not counted or f"how many {counted[2]} " not in context.text.lower():
        return None
    count = None if context.mentions(_SCALED) else read_number(counted[1])
    return _equal_numbers(number, count, context) if count else None


def _equal_numbers(first: Number, second: Number, context: Context) -> RuleDecision | None:
    decision = match_numbers(first, second, context)
    return decision if decision and decision.equal and first.style != "percent" else None


def _within(first: Number, second: Number, share: Fraction) -> bool:
    return abs(first.value - second.value) <= share * max(abs(first.value), abs(second.value))


def _prescribes_unit(context: Context) -> bool:
    named = _NAMED_UNIT.findall(context.text.replace("In ", "in "))
    return context.mentions(_UNIT_ASKED) or any(map(_simple_unit, named))
