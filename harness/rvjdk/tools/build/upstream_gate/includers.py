"""Which files include a header, and the few of them in which an edit of it is most likely to fail."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

MOST_FOR_ONE, MOST_FOR_ALL = 4, 12
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*(?:["<]([^">\n]+)|(\w+?)_HEADER(_INLINE|_H|)\(([\w/]+)\))')
_PLATFORM = {"CPU": "riscv", "OS": "linux", "OS_CPU": "linux_riscv", "COMPILER": "gcc"}
_ENDINGS = {"": ".hpp", "_INLINE": ".inline.hpp", "_H": ".h"}
_IN_NO_OTHER_BUILD = re.compile(r"/(?:gc/(?:epsilon|parallel|shenandoah|x|z)|jfr|jvmci)/")


class IncludeGraph:
    """It takes every #if for true, so the compiler has the last word on what was read."""

    def __init__(self, texts: Mapping[str, str], folders: Sequence[str], units: Collection[str]) -> None:
        """`folders` are those of -I, and `units` the files that the build compiles."""
        self._texts, self._units = texts, units
        self._includes: dict[str, set[str]] = {}
        self._included_by: dict[str, set[str]] = defaultdict(set)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name, text in texts.items():
            self._by_stem[_stem(name)].append(name)
            self._includes[name] = set(self._resolve(text, [posixpath.dirname(name), *folders]))
            for included in self._includes[name]:
                self._included_by[included].add(name)

    def _resolve(self, text: str, folders: Sequence[str]) -> Iterable[str]:
        for path, platform, ending, stem in _INCLUDE.findall(text):
            wanted = path or f"{stem}_{_PLATFORM.get(platform)}{_ENDINGS[ending]}"
            if "./" in wanted:
                places = (posixpath.normpath(f"{folder}/{wanted}") for folder in folders)
            else:
                places = (f"{folder}/{wanted}" for folder in folders)
            if found := next((place for place in places if place in self._texts), None):
                yield found

    def find_units(self, names: Iterable[str]) -> list[str]:
        """Those that are, or include, one of these files."""
        return sorted(name for name in _reach(names, self._included_by) if name in self._units)

    def rank(self, header: str, units: Sequence[str], words: Collection[str]) -> list[str]:
        """The best few of `units`, which include `header`. `words` are the names in its edited lines."""
        own = [unit for unit in units if _stem(unit) == _stem(header)]
        scores = self._score_by_words([unit for unit in units if unit not in own], words)
        users = sorted(scores, key=lambda unit: -scores[unit])
        # No other build of the review compiles these.
        unseen = [unit for unit in (*users, *units) if _IN_NO_OTHER_BUILD.search(unit)]
        # What the header forgets to include shows where little else is included.
        leanest = sorted(units, key=lambda unit: len(_reach([unit], self._includes)))
        return list(dict.fromkeys([*own[:1], *users[:1], *unseen[:1], *leanest[:1], *users, *leanest]))[:MOST_FOR_ONE]

    def _score_by_words(self, units: Sequence[str], words: Collection[str]) -> dict[str, float]:
        """A template or a macro fails only where it is used. The rarer a name, the more it tells."""
        users: dict[str, list[str]] = defaultdict(list)
        for unit in units:
            text = "\n".join(self._texts[name] for name in self._by_stem[_stem(unit)])
            for word in sorted(set(re.findall(r"\w+", text)).intersection(words)):
                users[word].append(unit)
        scores: dict[str, float] = defaultdict(float)
        for some in users.values():
            for unit in some:
                scores[unit] += 1 / len(some)
        return scores


def choose(rankings: Sequence[Sequence[str]], edited: Collection[str]) -> list[str]:
    """Besides the `edited` units. Each header gets its first choice, and the others take turns."""
    chosen: list[str] = []
    for turn in range(MOST_FOR_ONE):
        for unit in (ranking[turn] for ranking in rankings if turn < len(ranking)):
            if unit not in edited and unit not in chosen and (turn == 0 or len(chosen) < MOST_FOR_ALL):
                chosen.append(unit)
    return chosen


def _stem(name: str) -> str:
    return name.partition(".")[0]


def _reach(names: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    reached = set(names)
    pending = list(reached)
    while pending:
        new = edges.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached
