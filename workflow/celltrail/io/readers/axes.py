"""Which axis is time, which holds channels, and which is depth."""

from celltrail.core.errors import InputError


def interpret(
    axes: str,
    shape: tuple[int, ...],
    given: str | None,
    where: str,
    deep: bool = False,
    drawn: bool = False,
) -> tuple[str, list[str]]:
    """A letter for each axis, with "-" for those of length 1, and notes on what was assumed.
    `deep` says that there is a Z; `drawn` masks have no channels."""
    long = [i for i, size in enumerate(shape) if size > 1 or axes[i] in "YX"]
    named = [axes[i] for i in long]
    if given:
        letters = list(given.upper())
        deep |= "Z" in letters
        if len(letters) == len(shape):
            letters = [letters[i] for i in long]
        if (
            len(letters) != len(long)
            or len(set(letters)) < len(letters)
            or not {"Y", "X"} <= set(letters)
        ):
            sizes = tuple(shape[i] for i in long)
            raise InputError(
                f"{where} has the shape {sizes}, which `axes: {given}` does not fit. Give one letter for each axis, Y and X among them."
            )
        named = letters

    if (deep or drawn) and named == list("QQYX"):
        named = list("TZYX")
    elif deep and "Z" not in named and "Q" in named:
        named[named.index("Q")] = "Z"
    notes, unnamed = [], named.count("Q")
    # Saved from an array with time last, a movie looks like very many very narrow frames.
    narrow = named == list("QYX") and 2 * shape[-1] < min(shape[i] for i in long[:2])
    if (
        narrow
        or (unnamed and (unnamed > 1 or "T" in named or "Z" in named))
        or len(set(named)) < len(named)
    ):
        sizes = tuple(shape[i] for i in long)
        raise InputError(
            f"{where} has the shape {sizes}, and does not say which axes are time, channels and depth. "
            "Set `axes`, for example TYX, TCYX, TZYX or YXT."
        )
    if "T" not in named and not (deep and "Z" in named):
        for letter, what in (("Q", ""), ("Z", "Z"), ("C", "channel")):
            if letter in named and not (given and letter == "C"):
                named[named.index(letter)] = "T"
                notes += [
                    f"The file has no time axis, so its {what} axis was read as time."
                ] * bool(what)
                break
    if "S" in named and shape[long[named.index("S")]] > 4:
        raise InputError(
            f"{where} has the shape {shape}, with too many colours. If the last axis is time, set `axes: YXT`."
        )
    found = dict(zip(long, named, strict=True))
    return "".join(found.get(i, "-") for i in range(len(shape))), notes
