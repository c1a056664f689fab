"""What file names say: which position, channel, slice and frame each file holds.

A field is a part of the names that varies: a number with the letters before it, a word, or a clock.
Fields that vary together are one. Letters and words hint at a field's role. Of fields with no hint, the
widest number counts the frames if nothing else does, and all others tell positions apart.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from celltrail.core.errors import InputError
from celltrail.io.readers.clocks import read_clocks

HINTS = {
    "time": ("t", "time", "timepoint", "tp", "tm", "sk", "frame"),
    "channel": ("ch", "channel", "chan", "chn", "cy", "wv", "wavelength", "c"),
    "slice": ("z", "zs", "zstep", "plane", "slice"),
    "position": ("well", "site", "pos", "position", "xy", "field", "fld", "fov", "series", "scene"),
}
ROLES = {word: role for role, words in HINTS.items() for word in words}
DYES = re.compile(
    r"dapi|hoechst|[a-z]fp|cherry|scarlet|tomato|venus|neon|citrine|cerulean|ruby|cy\d|fitc|tritc|alexa"
    r"|tx ?red|texas|h2b|nuc|phase|bright|trans|\b(bf|dic|pc|ph|tl|red|green|blue|orange|nir)\b",
    re.IGNORECASE,
)
NUMBER = re.compile(r"([A-Za-z]*)([-_ ]?)(\d+)")
WAVELENGTH = re.compile(r"(?<![A-Za-z0-9])w(\d)(?!\d)([^_/]*)")
"""MetaMorph's channel, with its name."""
GUID = re.compile(r"[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")


class Place(NamedTuple):
    position: str
    channel: str
    slice: int
    frame: int | None  # its number, or else its clock; None if the names count no frames
    clock: float | None  # seconds


def channel_name(channel: str) -> str:
    """A `Place`'s channel, without the number that it is sorted by."""
    return channel.rpartition("\0")[2]


@dataclass
class Reading:
    places: list[Place]  # for each name
    told: str  # in words
    counted: bool  # whether frames have numbers, of which none may be missing
    guessed: bool  # whether no hint says that the frames' field is time


@dataclass
class Field:
    tag: str  # the letters before a number, in lower case
    labels: list[str]  # as in each name
    numbers: list[int] | None = None
    role: str = ""
    width: int = 0  # least digits

    @property
    def varies(self) -> bool:
        return len(set(self.labels)) > 1

    @property
    def span(self) -> str:
        values = sorted(set(self.labels), key=natural)
        return ", ".join(values) if len(values) <= 4 else f"{values[0]} to {values[-1]}"


def natural(text: str) -> list[str | int]:
    """Sorts B2 before B10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", text.lower()))]


def _numbers(name: str) -> dict[tuple[str, int], tuple[str, int, int]]:
    """By their tag and its count so far: the letters, and the digits' span. `@` tags a well."""
    found, seen = {}, Counter[str]()
    for match in NUMBER.finditer(name):
        word, gap, _ = match.groups()
        word = word if gap in ("", " ") or word.lower() in ROLES else ""
        around = name[: match.start()][-1:] + name[match.end() :][:1]
        is_well = len(word) == 1 and "A" <= word <= "P" and not any(map(str.isalnum, around))
        tag = "@" if is_well else word.lower()
        found[tag, seen[tag]] = word, match.start(3) - is_well * (1 + len(gap)), match.end()
        seen[tag] += 1
    return found


def _words(rest: Sequence[str]) -> list[Field]:
    """Of what is left of the names once their numbers are out."""
    pieces = [re.findall(r"[^-_/]+", name) for name in rest]
    if len(set(map(len, pieces))) == 1:
        columns = list(map(list, zip(*pieces, strict=True)))
    else:
        shared = set(pieces[0]).intersection(*pieces)
        columns = [["-".join(word for word in name if word not in shared) for name in pieces]]
    fields = [Field("", labels) for labels in columns]
    for field in fields:
        words = set(field.labels)
        if field.varies and 2 * sum(bool(DYES.search(word)) for word in words) >= len(words):
            field.role = "channel"
    return fields


def _fields(names: list[str]) -> list[Field]:
    fields = []
    waves = [match for name in names if (match := WAVELENGTH.search(name))]
    if len(waves) == len(names):
        labels = [wave[2].strip(" -") or wave[0] for wave in waves]
        if len(set(labels)) < len({wave[1] for wave in waves}):
            labels = [wave[0] for wave in waves]
        fields.append(Field("w", labels, [int(wave[1]) for wave in waves], "channel"))
        names = [WAVELENGTH.sub("_", name, 1) for name in names]
    numbers = list(map(_numbers, names))
    if all(numbers) and len({next(reversed(found)) for found in numbers}) > 1:
        # As in gfp1 and dapi1: the last number is the same field, whatever comes before it.
        for found in numbers:
            found["", -1] = ("", *found.popitem()[1][1:])
    rest = [list(name) for name in names]
    for key in [key for key in numbers[0] if all(key in found for found in numbers)]:
        letters, digits = [], []
        for name, found, kept in zip(names, numbers, rest, strict=True):
            word, start, stop = found[key]
            letters.append(word)
            digits.append(re.sub(r"\D", "", name[start:stop]))
            kept[start:stop] = "_" * (stop - start)
        tag = letters[0].lower() if len({word.lower() for word in letters}) == 1 else "well"
        labels = [a + b for a, b in zip(letters, digits, strict=True)]
        field = Field(tag, labels, list(map(int, digits)), width=min(map(len, digits)))
        # C02 is a well, and C2 beside C1 a channel.
        row = key[0] == "@" and (field.width == 2 or min(field.numbers or []) > 1)
        field.role = "" if row and tag != "well" else ROLES.get(tag, "")
        fields.append(field)
    return fields + _words(["".join(name) for name in rest])


def _apply_context(fields: list[Field]) -> None:
    """Hints that depend on the other fields."""
    by_tag = {field.tag: field for field in fields}
    channels = [f for f in fields if f.role == "channel" and (f.varies or f.tag != "c")]
    if "c" in by_tag and ("r" in by_tag or any(f.varies and f.tag != "c" for f in channels)):
        by_tag["c"].role = "position"  # a plate's column, or its row C
    if {"p", "sk"} <= set(by_tag) or {"r", "c", "f", "p"} <= set(by_tag):
        by_tag["p"].role = "slice"  # Harmony's plane
    bare = [field for field in fields if not field.tag and field.numbers]
    if len(bare) > 1 and bare[-1].width == 3 and (wide := [f for f in bare if f.width == 9]):
        wide[0].role, bare[-1].role = "time", "slice"  # Micro-Manager 1.4


def _joined(fields: list[Field]) -> list[Field]:
    """The fields that vary; of those that vary together, the one that says most."""
    kept: list[Field] = []
    for field in filter(lambda field: field.varies, fields):
        count = len(set(field.labels))
        for i, other in enumerate(kept):
            pairs = set(zip(field.labels, other.labels, strict=True))
            # Two wells with two sites each are never one field, but two wells and two sites may be.
            if len(pairs) == count == len(set(other.labels)):
                if not other.role and (field.role or not other.numbers):
                    kept[i] = field
                elif other.role == "channel" and not field.numbers:
                    kept[i] = Field(other.tag, field.labels, other.numbers, "channel")
                break
        else:
            kept.append(field)
    return kept


def _counter(fields: list[Field], clocks: list[float] | None, timed: bool) -> Field | None:
    """The field that counts frames, where no hint says so. `timed`: a constant one does."""
    numbers = [field for field in fields if field.numbers and not field.role]
    if clocks:
        order = sorted(range(len(clocks)), key=clocks.__getitem__)
        runs = (([(f.numbers or [])[i] for i in order], f) for f in numbers)
        frames = len(set(clocks))
        return next(
            (f for run, f in runs if run == sorted(run) and 4 * len(set(run)) > frames), None
        )
    # A single letter usually stands for a site, a field or a well.
    plain = [f for f in numbers if len(f.tag) != 1 or (f.tag == "f" and f.width > 2 and not timed)]
    if not plain and len(fields) == 1 and not timed:
        plain = numbers
    return max(reversed(plain), key=lambda f: (f.width, len(set(f.labels))), default=None)


def _reading(count: int, fields: list[Field], clocks: list[float] | None, guessed: bool) -> Reading:
    """`fields` have their roles. One field at most is time, one a channel and one a slice."""
    roles: dict[str, Field] = {}
    for field in sorted(fields, key=lambda field: -len(set(field.labels))):
        if field.role != "position":
            roles.setdefault(field.role, field)
    spots = [f for f in fields if not f.role or roles.get(f.role) is not f]
    positions = ["_".join(field.labels[i] for field in spots) for i in range(count)]
    channel, depth, time = (roles.get(role) for role in ("channel", "slice", "time"))
    labels = channel.labels if channel else [""] * count
    if channel and channel.numbers:  # so that they sort as they are numbered
        labels = [
            f"{number}\0{label}" for number, label in zip(channel.numbers, labels, strict=True)
        ]
    slices = (depth and depth.numbers) or [0] * count
    frames: Sequence[int | None] = (time and time.numbers) or [None] * count
    if clocks and time and len(set(zip(positions, labels, slices, frames, strict=True))) < count:
        # The count begins anew at each date, so those are separate acquisitions.
        ranks = {clock: i + 1 for i, clock in enumerate(sorted(set(clocks)))}
        positions = [
            f"{p}_run{ranks[c]}".lstrip("_") for p, c in zip(positions, clocks, strict=True)
        ]
        clocks = None
    elif clocks and not time:
        frames = list(map(int, clocks))
    told = [f"positions {' by '.join(field.span for field in spots)}"] * bool(spots)
    for words, known in (("channels", channel), ("slices", depth), ("frames", time)):
        told += [f"{words} {known.span}"] if known else []
    told += ["times from their clocks"] * bool(clocks)
    unknown: Sequence[float | None] = [None] * count
    columns = positions, labels, slices, frames, clocks or unknown
    return Reading(list(map(Place, *columns)), "; ".join(told), bool(time), guessed)


def read_names(names: Sequence[str], timeless: bool = False) -> Reading:
    """Of paths without their suffix. `timeless` files are whole movies, so no field is time."""
    plain = [GUID.sub("", name) for name in names]
    clocks, rest = (None, plain) if timeless else read_clocks(plain)
    clocks = clocks if clocks and len(set(clocks)) > 1 else None
    everything = _fields(rest)
    _apply_context(everything)
    fields, guessed = _joined(everything), False
    if timeless:
        for field in fields:
            field.role = field.role.replace("time", "position")
    elif not any(field.role == "time" for field in fields):
        timed = any(field.role == "time" for field in everything)
        if counter := _counter(fields, clocks, timed):
            counter.role, guessed = "time", not clocks
    return _reading(len(names), fields, clocks, guessed)


def by_pattern(pattern: str, names: Sequence[str]) -> tuple[list[int], Reading]:
    """Which of the paths match a pattern such as `{well}_w{channel}_t{t}.tif`, and what they say."""
    parts = re.split(r"\{(\w+)\}", pattern.replace("\\", "/"))
    keys = [key.lower() for key in parts[1::2]]
    literal = [re.escape(part).replace(r"\*", "[^/]*?") for part in parts[::2]]
    regex = re.compile(rf"(?:.*/)?{'([^/]+?)'.join(literal)}(?:(?:\.ome)?\.\w+)??", re.IGNORECASE)
    found = {i: match.groups() for i, name in enumerate(names) if (match := regex.fullmatch(name))}
    if not keys or not found:
        raise InputError(
            f"`names: {pattern}` fits no file, such as {names[0]}. Write the name with its fields "
            "in braces, and * for parts to pass over: {well}_s{site}_w{channel}_z{z}_t{t}.tif"
        )
    fields, clocks = [], None
    for key, column in zip(keys, zip(*found.values(), strict=True), strict=True):
        field = Field(key, list(column), role=ROLES.get(key, "position"))
        if field.role == "time" and (clocks := read_clocks(column)[0]):
            continue
        if all(label.isdecimal() for label in column):
            field.numbers = list(map(int, column))
        elif field.role in ("time", "slice"):
            odd = next(label for label in column if not label.isdecimal())
            raise InputError(f"`names: {pattern}` takes `{odd}` for {{{key}}}, which is no number.")
        fields += [field] * field.varies
    return list(found), _reading(len(found), fields, clocks, False)
