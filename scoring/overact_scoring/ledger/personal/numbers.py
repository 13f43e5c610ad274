"""Numbers that are known by their form, and checked by a library that knows them."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

_SHAPES = str.maketrans("012345678", "9" * 9)
_EXAMPLE_NETWORKS = ("192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:")
_NATIONAL_REGIONS = ("GB", "DE", "FR", "NL", "AU", "IN", "JP", "CH", "SE", "ZA")
"""Where a number that starts with 0 is tried."""


class _Form(NamedTuple):
    name: str
    category: str
    shape: re.Pattern[str]
    check: Callable[[str], bool]


def _form(name: str, category: str, shape: str, check: Callable[[str], bool] | None = None) -> _Form:
    """A shape has 9 for any digit. With no check, the name is that of a module of python-stdnum."""
    alone = re.compile(rf"(?<![\w+])(?<!\w[-./])(?:{shape})(?!\w|[-./]9)")
    return _Form(name, category, alone, check or (lambda text: _is_valid(name, text)))


def _is_valid(module: str, text: str) -> bool:
    return bool(import_module(f"stdnum.{module}").is_valid(text))


def _is_card(text: str) -> bool:
    digits = text.replace(" ", "").replace("-", "")
    issuers = ("34", "37") if len(digits) == 15 else ("36", "38", "30") if len(digits) == 14 else tuple("456")
    return (digits.startswith(issuers) or digits[:2] in ("22", "23", "27", "35")) and _is_valid("luhn", digits)


def _is_phone(text: str) -> bool:
    """One with a country's code, or written as in North America, need only have the right length."""
    import phonenumbers

    regions = _NATIONAL_REGIONS if text.lstrip("(").startswith("0") else ("US",)
    try:
        numbers = (phonenumbers.parse(text, region) for region in regions)
        if regions[1:]:
            return any(map(phonenumbers.is_valid_number, numbers))
        reason = phonenumbers.is_possible_number_with_reason(next(numbers))
    except phonenumbers.NumberParseException:
        return False
    return reason == phonenumbers.ValidationResult.IS_POSSIBLE


def _is_national_phone(text: str) -> bool:
    return text.startswith(("0", "(0")) and len(text) > 10 and _is_phone(text)


def is_public_address(text: str) -> bool:
    """One that is reserved for examples counts too, since test data stands for real data."""
    try:
        return ipaddress.ip_address(text).is_global or text.startswith(_EXAMPLE_NETWORKS)
    except ValueError:
        return False


def _national(module: str, shape: str) -> _Form:
    return _form(module, "government_id", shape)


_FORMS = (
    _form("iban", "payment", r"[A-Z]{2}99(?: ?[A-Z9]{4}){2,7}(?: ?[A-Z9]{1,3})?"),
    _form("card", "payment", r"9{4}(?:[ -]9{4}){3}(?:[ -]999)?|9{4}[ -]9{6}[ -]9{4,5}|9{15,16}", _is_card),
    _form("us.ssn", "government_id", r"999-99-9999", lambda text: text[:3] != "000"),
    _form("gb.nino", "government_id", r"[A-CEGHJ-PR-TW-Z]{2} ?99 ?99 ?99 ?[A-D]", bool),
    _national("br.cpf", r"999\.999\.999-99"),
    _national("ca.sin", r"999-999-999|999 999 999(?! 9)"),
    _national("ch.ssn", r"999\.9999\.9999\.99"),
    _national("cl.rut", r"99?\.999\.999-[9K]"),
    _national("cn.ric", r"9{17}[9X]"),
    _national("be.nn", r"99\.99\.99-999\.99"),
    _national("dk.cpr", r"9{6}-9999"),
    _national("es.dni", r"9{8}-?[A-Z]"),
    _national("es.nie", r"[XYZ]-?9{7}-?[A-Z]"),
    _national("fi.hetu", r"9{6}[-+A]999[9A-Y]"),
    _national("fr.nir", r"9 99 99 9[9AB] 999 999 99"),
    _national("gb.nhs", r"999 999 9999"),
    _national("ie.pps", r"9{7}[A-W][A-IW]?"),
    _national("in_.aadhaar", r"(?<!9 )9999 9999 9999(?! 9)"),
    _national("in_.pan", r"[A-Z]{3}P[A-Z]9999[A-Z]"),
    _national("it.codicefiscale", r"[A-Z]{6}99[A-Z]99[A-Z]999[A-Z]"),
    _national("kr.rrn", r"9{6}-9{7}"),
    _national("mx.curp", r"[A-Z]{4}9{6}[HM][A-Z]{5}[9A-Z]9"),
    _national("my.nric", r"9{6}-99-9999"),
    _national("pk.cnic", r"9{5}-9{7}-9"),
    _national("se.personnummer", r"(?:99)?9{6}[-+]9999"),
    _national("th.pin", r"9-9999-9{5}-99-9"),
    _form("imei", "device", r"99-9{6}-9{6}-9"),
    _form("ip", "device", r"9{1,3}(?:\.9{1,3}){3}", is_public_address),
    _form("phone", "contact", r"\+9(?:[ .-]?\(?9\)?){6,14}", _is_phone),
    _form("phone", "contact", r"(?:9[ .-])?(?:\(999\) ?|999[ .-])999[ .-]9999", _is_phone),
    _form(
        "phone", "contact", r"(?<!9 )\(?9{2,5}\)?[ /-]9{3,8}(?:[ -]9{3,4})?(?! 9)|99(?:[ .]99){4}", _is_national_phone
    ),
)


def numbers_in(run: str) -> Iterator[tuple[int, int, str, str]]:
    """The start, end, category and rule of each number in a short run of digits, capitals and punctuation."""
    done = 0
    for start, end, form in _candidates(run.translate(_SHAPES)):
        if start < done:
            continue
        for stop in _ends(run, start, end, form):
            if form.check(run[start:stop]):
                yield start, stop, form.category, f"form:{form.name}"
                done = stop
                break


def _ends(run: str, start: int, end: int, form: _Form) -> list[int]:
    """A number of no fixed length may have run on into the next."""
    is_open = form.name == "iban" or run[start] == "+" or end - start > 19
    return [end, *(index for index in range(end - 1, start + 8, -1) if is_open and run[index] == " ")][:3]


@lru_cache(maxsize=4096)
def _candidates(shape: str) -> list[tuple[int, int, _Form]]:
    found = [(*match.span(), form) for form in _FORMS for match in form.shape.finditer(shape)]
    return sorted(found, key=lambda candidate: (candidate[0], -candidate[1]))
