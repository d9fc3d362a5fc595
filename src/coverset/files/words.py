"""The words that files use in headers and cells, and what they mean."""

import re
import unicodedata

_BRACKETED = re.compile(r"\(.*?\)|\[.*?\]")


def _words(text: str) -> frozenset[str]:
    return frozenset(word.strip() for word in text.split(","))


# Headers, as `header_key` gives them.
FAILED = _words("failed, failure, fail, event, has failed, is failed, event observed")
DETECTED = _words("detected, detect, is detected")
STATUS = _words(
    """status, state, cens, censor, censored, censoring, suspended, suspension, state f or s,
    f or s, f s, delta, zustand, running, survived, nondetect, non detect, right censored"""
)
ANY_STATUS = FAILED | DETECTED | STATUS
COUNT = _words("count, counts, qty, quantity, freq, frequency, number in state, anzahl")
UNIT_COUNT = _words("units, number of units, no of units")
PERHAPS_COUNT = UNIT_COUNT | _words("n, number, num, weight, weights, wt")
TESTED = _words("tested, units tested, number tested, on test, units on test, sample size")
SIZES = TESTED | UNIT_COUNT | _words("trials, n, total, exposure, hours at risk, time at risk")
LOWER = _words("lower, lower bound, lower end, lower time, left, last inspected")
UPPER = _words("upper, upper bound, upper end, upper time, right")
ENTRY = _words("entry, entry age, entry time, age at entry, left truncation, truncation time")
OF_ENTRY = _words("entry, entered, start, truncation, truncated")
START = _words("start, start time, starttime, entry, entry time, tstart, from, begin")
END = _words("end, end time, endtime, stop, stop time, tstop, exit, to, state end time")
FAILURE_LIST = FAILED | _words("failures, failure time, failure times, fails")
SUSPENSION_LIST = _words(
    """suspensions, suspension, suspended, suspension time, suspension times, censored,
    right censored, censored time, censored times, survivors, running"""
)
LABEL = _words(
    """id, unit, no, nr, number, serial, sn, s n, specimen, sample, item, part, batch, lot, group,
    well, run, index, row, obs, system, site, rig, asset, tag"""
)
#: Who, where and what: these sort the units by something known before any of them failed.
PERSON = _words("operator, technician, tester, inspector, analyst, shift, by, engineer")
ORIGIN = PERSON | _words("site, well, location, lab, rig, batch, lot, supplier, sex, system, unit")
VARIANT = _words("design, revision, version, variant, material, vendor, component, treatment")
REMARK = _words(
    "comment, comments, note, notes, remark, remarks, observations, bemerkung, kommentar"
)
LIMIT = _words(
    """rl, dl, mdl, mrl, lod, loq, lor, pql, reporting limit, detection limit, quantitation limit,
    method detection limit, limit of detection"""
)
DILUTION = _words("dilution, dilution factor")
ANALYTE = _words("analyte, constituent, compound, chemical, substance, parameter, param")
SYSTEM = _words("system, system id, unit, unit id, machine, vehicle, serial")
LIFE_UNITS = _words(
    """h, hr, hrs, hours, s, sec, seconds, ms, min, minutes, d, days, weeks, months, years, km,
    miles, cycles, stunden"""
)
OTHER_UNITS = _words(
    """mm, kg, g, v, kv, kn, mpa, gpa, psi, ksi, ppb, ppm, mg l, ug l, μg l, ng l, mg kg, ug kg,
    μg kg, mg m3, ug m3, μg m3"""
)
UNITS = LIFE_UNITS | OTHER_UNITS
LIVES = _words(
    "time, times, life, lives, lifetime, age, duration, ttf, distance, mileage, laufzeit, zeit"
)
_MEASURED = LIVES | _words("time to failure, value, result, strength, concentration, x, y")
_KNOWN = (
    FAILURE_LIST.union(SUSPENSION_LIST, DETECTED, STATUS, COUNT, LOWER, UPPER, START, END, LABEL)
    | _MEASURED
    | {unit for unit in UNITS if len(unit) > 2}
)

# Cells, as `cell_key` gives them.
FAILURE_WORDS = _words("f, fail, failed, failure")
SUSPENSION_WORDS = _words(
    """s, c, susp, suspended, suspension, censored, running, still running, survived, survivor,
    no failure, not failed, did not fail, unfailed, runout, run-out, run out, in service"""
)
PASS_WORDS = _words("p, pass, passed, ok")
TRUE_WORDS = _words("1, true, t, yes, y, wahr, vrai")
FALSE_WORDS = _words("0, false, f, no, n, falsch, faux")
BELOW_WORDS = _words("<, u, uj, nd, bdl, nondetect, non-detect, not detected")
MISSING_WORDS = _words("nan, na, n/a, n.a., null, none, nd, bdl, missing, inf, infinity, -, ?, *")
TOTAL_WORDS = _words("total, totals, grand total, sum, mean, average, median, summe, gesamt")
#: Finds a mention of a survivor or a non-detect in free text.
SURVIVAL = re.compile(
    r"\b(" + "|".join(word for word in sorted(SUSPENSION_WORDS) if word[1:]) + r")\b"
    r"|\b(not? ?fail|non.?detect|not detected|nd\b|bdl\b|below )|^[<>]"
    r"|\b(removed|withdrawn|unbroken|intact|surviv)"
)


def tidy(text: str) -> str:
    """`text` on one line, in one Unicode form, without padding or invisible marks."""
    if not text.isascii():
        text = re.sub("[\u200b\u200e\u200f\ufeff]", "", unicodedata.normalize("NFC", text))
    return " ".join(text.replace("\0", "").split())


def cell_key(cell: str) -> str:
    """The form in which cells are compared: ``" Failed"`` is ``failed``, and ``1.0`` is ``1``."""
    key = unicodedata.normalize("NFKC", tidy(cell)).casefold()
    if re.fullmatch(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", key):
        return f"{float(key.replace(',', '.')):.15g}"
    return key[:-1] if re.fullmatch(r"[a-z]{2,}\.", key) else key


def label_key(label: str) -> str:
    """The same for labels, among which ``1.1`` and ``1.10`` differ."""
    return label if label[:1].isdigit() else cell_key(label)


def header_key(name: str) -> str:
    """A header without its unit, case and punctuation: ``Time (h)`` is ``time``."""
    return " ".join(re.findall(r"[^\W_]+", _BRACKETED.sub(" ", cell_key(name))))


def header_words(name: str) -> set[str]:
    """The words of a header, without its unit."""
    return set(header_key(name).split())


def is_known_header(name: str) -> bool:
    """Whether `name` is a header that tables of this field often have."""
    return header_key(name) in _KNOWN


def is_measured(name: str) -> bool:
    """Whether `name` is a usual header of the values, such as ``Time`` or ``hours``."""
    return header_key(name) in _MEASURED | UNITS


def is_beside_values(name: str) -> bool:
    """Whether `name` heads numbers that a laboratory reports beside its results."""
    return is_limit(name) or header_key(name) in DILUTION


def is_limit(name: str) -> bool:
    """Whether `name` heads a laboratory's limits, as ``MDL`` or ``DetectionLimitValue`` does."""
    key = header_key(name)
    return key in LIMIT or bool(re.search("(detect|quant|report).*limit", key))


def has_word(name: str, known: frozenset[str]) -> bool:
    """Whether any word of a header is a `known` one."""
    return not known.isdisjoint(header_words(name))


def is_origin(name: str) -> bool:
    """Whether `name` says who tested a unit or where it came from, as ``Lot no.`` does."""
    said = re.sub(r" (id|no|nr|number|name)$", "", header_key(name)).split()
    return bool(said) and said[-1] in ORIGIN


def identifies(name: str) -> bool:
    """Whether `name` heads labels or origins, which were known before any unit failed."""
    return is_label(name) or is_origin(name)


def is_life(name: str) -> bool:
    """Whether `name` speaks of time or use, as ``Run time`` or ``Wear (km)`` does.

    A rate, such as ``mg/km``, does not.
    """
    key = re.sub(r"(?<=g)(/| per )\w+", "", cell_key(name))
    return bool(set(re.findall(r"[^\W_]+", key)) & (LIVES | LIFE_UNITS)) or "cycles" in key


def is_of_failure(name: str) -> bool:
    """Whether `name` heads something that only a failed unit has: its mode, or its date."""
    return bool(re.search(r"\b(fail|mode\b|cause\b|mechanism)", header_key(name)))


def could_mean_survival(key: str) -> bool:
    """Whether a cell among failure modes could say that the unit did not fail."""
    said = re.search(r"\b(ok|pass|working|alive|good|stopped|end|no (fault|defect)|dnf|nff)", key)
    return bool(said or SURVIVAL.search(key) or key in ("0", "s", "c") or not header_key(key))


def is_below(key: str) -> bool:
    """Whether a cell marks a non-detect and gives no limit, as ``ND`` or ``<LOD`` does."""
    return key in BELOW_WORDS or bool(re.fullmatch(r"(<|below )[^\d<>]+", key))


def is_gap(key: str) -> bool:
    """Whether a cell is blank, or a word or a spreadsheet's error in place of a blank."""
    missing = key in MISSING_WORDS and key not in BELOW_WORDS
    return missing or not key or bool(re.fullmatch(r"#(n/a|[a-z/0]+[!?])", key))


def is_unit(cell: str) -> bool:
    """Whether `cell` could stand in a row of units under the header."""
    return header_key(cell) in UNITS or not header_key(cell)


def is_label(name: str) -> bool:
    """Whether a column headed `name` identifies units, as ``Serial no.`` does."""
    words = header_key(name).split()
    last = words[-1] if words else ""
    numbered = last in ("id", "no", "nr", "number", "index") or "serial" in words
    return numbered or " ".join(words) in LABEL
