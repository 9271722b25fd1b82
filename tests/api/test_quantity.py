"""Quantities: reading, rounding and printing."""

import math
import random
from fractions import Fraction

import pytest

from kschedctl.api.quantity import (
    MAX_INT64,
    Notation,
    Quantity,
    format_amount,
    in_scheduler_units,
    parse_quantity,
)


@pytest.mark.parametrize(
    ("written", "milli", "printed"),
    [
        ("250m", 250, "250m"),
        ("1000m", 1000, "1"),
        (2, 2000, "2"),
        (0.1, 100, "100m"),
        (".5", 500, "500m"),
        ("+1.", 1000, "1"),
        (" 1 ", 1000, "1"),
        ("0Gi", 0, "0"),
        ("1n", 1, "1m"),
        ("1001u", 2, "2m"),
        ("-1001u", -2, "-2m"),
        ("2000", 2 * 10**6, "2k"),
        ("1.5G", 15 * 10**11, "1500M"),
        ("1.5Gi", 1536 * 2**20 * 1000, "1536Mi"),
        ("1024Mi", 2**30 * 1000, "1Gi"),
        ("0.5Ki", 512_000, "512"),
        ("1E", 10**21, "1E"),
        ("1E3", 10**6, "1e3"),
        ("12e-1", 1200, "1200e-3"),
        ("9007199254740993", (2**53 + 1) * 1000, "9007199254740993"),
    ],
)
def test_a_quantity_is_exact_and_prints_in_its_own_notation(written, milli, printed):
    quantity = parse_quantity(written)
    assert (quantity, str(quantity)) == (milli, printed)


@pytest.mark.parametrize(
    "written",
    ["", "1K", "1GB", "1gi", "1 Gi", "1,5", "1_000", "1e3Mi", "1e999", "\u0663", "9" * 5000, True, None, [1]],
    ids=lambda written: repr(written)[:12],
)
def test_what_is_no_quantity(written):
    with pytest.raises(ValueError, match="is not a quantity"):
        parse_quantity(written)


def test_reading_equals_exact_arithmetic_rounded_away_from_zero():
    factors = {f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)}
    factors |= {suffix: Fraction(1000) ** power for power, suffix in enumerate([*"num", "", *"kMGTPE"], -3)}
    exponents = {form.format(n): Fraction(10) ** n for n in range(-99, 100) for form in ("e{}", "E{:+03}")}
    rng = random.Random(1)

    def digits():
        return "".join(
            rng.choices(rng.choice(["0123456789", "0001", "9"]), k=rng.choice([1, 2, 3, 4, 20, 64]))
        )

    for _ in range(5000):
        sign = rng.choice(["", "+", "-"])
        number = rng.choice(["{}", "{}.", ".{}", "{}.{}"]).format(digits(), digits())
        suffix, factor = rng.choice(list(rng.choice([factors, factors, exponents]).items()))
        milli = math.ceil(Fraction(number) * factor * 1000)
        assert parse_quantity(written := sign + number + suffix) == (-milli if sign == "-" else milli), (
            written
        )


@pytest.mark.parametrize("notation", Notation)
def test_what_is_printed_reads_back_as_the_same_amount(notation):
    rng = random.Random(1)
    for _ in range(500):
        milli = (
            rng.randint(-5000, 5000) * rng.choice([1, 1000]) * rng.choice([1000, 1024]) ** rng.randrange(7)
        )
        assert parse_quantity(str(Quantity(milli, notation))) == milli


@pytest.mark.parametrize(
    ("resource", "written", "amount"),
    [("cpu", "1.5", 1500), ("memory", "1000m", 1), ("memory", "1001m", 2), ("memory", "100Ei", MAX_INT64)],
)
def test_the_scheduler_counts_millicores_and_whole_bytes(resource, written, amount):
    assert in_scheduler_units(resource, parse_quantity(written)) == amount


@pytest.mark.parametrize(
    ("resource", "amount", "text"),
    [
        ("cpu", 2000, "2"),
        ("cpu", 1400, "1400m"),
        ("nvidia.com/gpu", 1024, "1024"),
        ("memory", 0, "0"),
        ("memory", 1, "1 byte"),
        ("memory", 2**31, "2Gi"),
        ("memory", 1536 * 2**20, "1536Mi"),
        ("memory", 500 * 10**6, "500M"),
        ("memory", 16 * 2**30 - 1, "15.9Gi"),
        ("hugepages-2Mi", 2**22, "4Mi"),
    ],
)
def test_an_amount_for_reading(resource, amount, text):
    assert format_amount(resource, amount) == text
