"""Kubernetes quantities such as `250m` and `1.5Gi`, held as exact thousandths."""

from __future__ import annotations

import enum
import re
from collections.abc import Mapping
from functools import lru_cache

from kschedctl.phrases import quoted

MAX_INT64 = 2**63 - 1
BINARY = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50, "Ei": 2**60}
DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_SYNTAX = re.compile(r"([+-]?(?:\d{1,64}\.?\d{0,64}|\.\d{1,64}))(?:[eE]([+-]?\d{1,2})|([A-Za-z]*))", re.ASCII)


class Notation(enum.Enum):
    DECIMAL = enum.auto()
    BINARY = enum.auto()
    EXPONENT = enum.auto()


class Quantity(int):
    """An amount in thousandths of a unit. It is rounded up and printed as the API server does it."""

    notation: Notation

    def __new__(cls, milli: int, notation: Notation = Notation.DECIMAL) -> Quantity:
        quantity = super().__new__(cls, milli)
        quantity.notation = notation
        return quantity

    def __str__(self) -> str:
        mantissa, exponent = int(self), -3
        if mantissa == 0:
            return "0"
        if self.notation is Notation.BINARY and mantissa % 1000 == 0 and abs(mantissa) >= 1024_000:
            whole = mantissa // 1000
            exact = [(whole // size, suffix) for suffix, size in BINARY.items() if whole % size == 0]
            return "{}{}".format(*exact[-1]) if exact else str(whole)
        while mantissa % 1000 == 0 and exponent < DECIMAL["E"]:
            mantissa, exponent = mantissa // 1000, exponent + 3
        if self.notation is Notation.EXPONENT and exponent:
            return f"{mantissa}e{exponent}"
        return f"{mantissa}{next(suffix for suffix, power in DECIMAL.items() if power == exponent)}"


def parse_quantity(written: object) -> Quantity:
    if isinstance(written, bool) or not isinstance(written, str | int | float):
        raise ValueError(f"{written!r} is not a quantity")
    return _parse(str(written).strip())


@lru_cache(maxsize=8192)
def _parse(text: str) -> Quantity:
    match = _SYNTAX.fullmatch(text)
    if match is None or (match[2] is None and match[3] not in BINARY and match[3] not in DECIMAL):
        raise ValueError(
            f'"{text}" is not a quantity: write a number with a suffix such as m, k, M, Mi or Gi'
        )
    number, exponent, suffix = match.groups()
    notation = Notation.EXPONENT if exponent else Notation.BINARY if suffix in BINARY else Notation.DECIMAL
    power = 3 + int(exponent or DECIMAL.get(suffix, 0))
    whole, _, decimals = number.lstrip("+-").partition(".")
    digits = int(whole + decimals) * BINARY.get(suffix, 1) * 10 ** max(power, 0)
    rounded_up = -(-digits // 10 ** (len(decimals) + max(-power, 0)))
    return Quantity(-rounded_up if number.startswith("-") else rounded_up, notation)


def in_scheduler_units(resource: str, milli: int) -> int:
    """Convert thousandths to millicores for CPU, and to whole units, rounded up, for everything else."""
    return max(min(int(milli) if resource == "cpu" else -(-milli // 1000), MAX_INT64), -MAX_INT64)


def scheduler_amounts(resources: Mapping[str, int]) -> dict[str, int]:
    return {name: in_scheduler_units(name, milli) for name, milli in resources.items()}


def is_bytes(resource: str) -> bool:
    return resource in ("memory", "ephemeral-storage", "storage") or resource.startswith("hugepages-")


def format_amount(resource: str, amount: int) -> str:
    """Format an amount in scheduler units for reading. Odd byte counts are cut to about four digits."""
    if resource == "cpu":
        cores = f"{amount / 1000:,.3f}".rstrip("0").rstrip(".")
        return f"{amount}m" if amount % 1000 and amount < 10_000 else cores
    if not is_bytes(resource) or amount == 0:
        return str(amount)
    if amount % 10**6 == 0 and amount % BINARY["Mi"]:
        return str(Quantity(amount * 1000))
    for suffix, size in reversed(BINARY.items()):
        if amount % size == 0:
            return f"{amount // size}{suffix}"
        if amount >= 10 * size:
            return f"{amount * 10 // size / 10:.1f}".removesuffix(".0") + suffix
    return f"{amount} bytes" if amount > 1 else "1 byte"


def format_resource(resource: str, amount: int) -> str:
    """Format an amount with its resource: `500m CPU`, `2Gi memory`, `1 nvidia.com/gpu`."""
    return f"{format_amount(resource, amount)} {resource_title(resource)}"


def resource_title(resource: str) -> str:
    return "CPU" if resource == "cpu" else resource


def scaled(amount: int | str, total: int, *, round_up: bool) -> int:
    """Turn a number or a percentage into a number of pods. Raises ValueError."""
    if isinstance(amount, int):
        if amount < 0:
            raise ValueError(f"{amount} is below 0")
        return amount
    if not re.fullmatch(r"[0-9]{1,9}%", amount):
        raise ValueError(f"{quoted(amount)} is neither a number nor a percentage")
    return (int(amount[:-1]) * total + 99 * round_up) // 100


def from_scheduler_units(resource: str, amount: int) -> Quantity:
    notation = Notation.BINARY if is_bytes(resource) else Notation.DECIMAL
    return Quantity(amount if resource == "cpu" else amount * 1000, notation)
