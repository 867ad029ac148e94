"""What released versions wrote. data/released/README.md says how each file was made."""

import json

from paths import DATA

E52EB2F, C595353 = DATA / "released/e52eb2f", DATA / "released/c595353"


def lost_from_released_review(today):
    """What a script that reads the released review.json would miss in `today`, or find with another type."""
    return list(_losses(json.loads((C595353 / "review.json").read_text()), today, "review.json"))


def _losses(old, new, place):
    if type(old) is not type(new):
        yield f"{place} is {new!r}, and was {old!r}"
    elif place == "review.json.routines":
        # Its keys are the changed stubs.
        for stub, routine in new.items():
            yield from _losses(*old.values(), routine, f"{place}.{stub}")
    elif isinstance(old, dict):
        for key, value in old.items():
            yield from _losses(value, new[key], f"{place}.{key}") if key in new else [f"{place} has no {key}"]
    elif isinstance(old, list) and old:
        # In a pair of before and after, a side without a figure is null.
        for item in new:
            if item is not None or None not in old:
                yield from _losses(old[-1], item, f"{place}[]")
