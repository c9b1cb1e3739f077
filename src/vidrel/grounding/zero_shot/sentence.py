"""Reads an English sentence as: who is meant, and what links them to something else."""

import re
from dataclasses import dataclass

from vidrel.core.wording import known_form

DETERMINERS = set("a an the another other one some any this his her its their two three".split())
AUXILIARIES = set("is are was were does do did has have be being that which who while then".split())
PREPOSITIONS = set(
    """in on at to of by with from into onto near next behind above below beneath under over inside
    beside between past toward towards away across along around through up down off out against for
    before after and as closest nearest furthest farthest""".split()
)
VERBS = """stand sit lie walk run jump move stop turn go come leave enter cross wait hold carry ride
push pull lift throw catch kick hit touch hug kiss bite feed eat drink watch look talk speak point
wave play use wear put take pick open close chase follow lead lean fly swim drive climb dance fall
get give grab pat pass approach end start stay bend reach smile face
clean wash press squeeze smell lick shake caress""".split()
INTRANSITIVE = set("standing sitting lying walking running moving flying swimming".split())
NOT_VERBS = set("clothing building ceiling ring string thing stocking sibling painting".split())
COLOURS = "black white grey red orange yellow green blue purple pink brown".split()
# After `in`, these describe a person; other words tell a place.
WORN = set(
    """gray beige dark light navy khaki striped clothes shirt coat jacket jeans dress suit hat
    trousers pants shorts skirt uniform top sweater hoodie vest helmet cap""".split()
    + COLOURS
)
# Parts of the picture or of the clip, which no track stands for.
NOT_THINGS = set(
    """left right front back middle centre center top bottom edge corner side camera picture frame
    image screen shot scene view video clip start beginning end foreground background distance
    group formation while moment hand hands""".split()
)
ADVERBS = r"\b(just|directly|immediately|slightly|slowly|mostly|very|also|briefly)\b"
LEAD_IN = r"^(please |find |show( me)? |(where|there|when)('s| is| are| does) )+"


@dataclass(frozen=True)
class Thing:
    name: str  # such as `large dog`; empty if it may be anything
    details: str = ""  # such as `with a white chest`

    @property
    def noun(self) -> str:
        return self.name.rpartition(" ")[2]

    @property
    def text(self) -> str:
        return f"{self.name or 'thing'} {self.details}".strip()


@dataclass(frozen=True)
class Reading:
    target: Thing
    rest: str  # all that is said after the target
    link: str = ""  # the predicate between the target and the other
    other: Thing | None = None
    other_acts: bool = False  # the target is the link's object, as in `what does the dog bite?`

    @property
    def own_words(self) -> str:
        """What is said of the target itself, and not of the other thing or of the setting."""
        if self.other_acts:
            return self.target.name
        said = self.rest.partition(self.other.name)[0] if self.other else self.rest
        return f"{self.target.name} {said}"


def read_sentence(sentence: str) -> Reading:
    tokens = re.findall(r"[\w'-]+|,", re.sub(r"n['\u2019]t\b", " not", sentence.lower()))
    text = re.sub(LEAD_IN, "", " ".join(tokens))
    words = re.sub(r"\b(some|any)(one|body)\b", "a person", re.sub(ADVERBS, "", text)).split()
    if words[:1] not in (["who"], ["what"]):
        target, words = _thing(words[words[:1] == ["which"] :])
        return _statement(target, words)
    target, words = Thing("person" * (words[0] == "who")), words[1:]
    if len(words) < 2 or words[0] not in AUXILIARIES or words[1] not in DETERMINERS:
        return _statement(target, words)
    is_doing = words[0] in ("do", "does", "did")
    named, words = _thing(words[1:], plain_verbs=is_doing)
    link = _link(words)[0] or " ".join(words)
    if is_doing and (link != " ".join(words) or link.endswith("doors")):  # it also says where
        link = link.rpartition(" ")[0]
    if link and named.name and (is_doing or _lacks_its_object(words, bool(target.name))):
        link = re.sub(r"\b(to|of|on|from|with) (in|on|at)$", r"\1", link)
        return Reading(target, link, link, named, other_acts=True)
    # As in `who is the man in red?`, which only describes the one meant.
    if named.noun in ("", "one", "thing") or named.noun.endswith("est"):
        kept = named.name.removesuffix("one").removesuffix("thing")
        named = Thing(
            f"{kept.strip()} {target.name or 'thing' * bool(kept)}".strip(), named.details
        )
    return _statement(named, words)


def _lacks_its_object(words: list[str], is_who: bool) -> bool:
    """As after `what is the dog`: `next to`, `chasing`, or `next to in the park`."""
    said = " ".join(words)
    is_verb = not is_who and _is_verb(words[-1], plain=False) and words[-1] not in INTRANSITIVE
    is_stranded = words[-1] in PREPOSITIONS and words[-1] not in ("up", "down", "off", "out")
    return is_verb or is_stranded or bool(re.search(r"\b(to|of|from|with) (in|on|at) the", said))


def _statement(target: Thing, words: list[str]) -> Reading:
    words = [
        target.noun if word == "one" and n > 1 and target.noun else word
        for n, word in enumerate(words)
    ]
    link, other = _link(words)
    if "not" in link.split():
        link, other = "", None
    is_passive = link.endswith(" by") and (words[0] in ("is", "are") or "being" in words)
    is_passive = is_passive and not re.search(r"(ing|close|near) by$", link)
    return Reading(
        target, " ".join(words), link.removesuffix(" by" * is_passive), other, is_passive
    )


def _link(words: list[str]) -> tuple[str, Thing | None]:
    """The words before the first real thing that is named, and that thing."""
    link: list[str] = []
    while words:
        if words[0] in DETERMINERS:
            other, after = _thing(words, details=False)
            if other.noun and other.noun not in NOT_THINGS and link:
                return " ".join(link), _thing(words)[0]
            link, words = link + words[: len(words) - len(after)], after
        else:
            starts_anew = words[0] in ("and", "then", ",")
            link = [] if starts_anew else link + [words[0]] * (words[0] not in AUXILIARIES)
            words = words[1:]
    return "", None


def _thing(
    words: list[str], plain_verbs: bool = False, details: bool = True
) -> tuple[Thing, list[str]]:
    """The noun phrase that the words start with, and what is left."""
    name, words = _phrase(words, plain_verbs)
    found: list[str] = []
    while details and words:
        lead = 2 if words[:2] == ["dressed", "in"] else 1
        detail, after = _phrase(words[lead:], plain_verbs)
        is_worn = words[lead - 1] == "in" and WORN & {*detail}
        goes_on = found and words[0] in ("and", ",") and not _is_verb("".join(detail[:1]), False)
        if not (detail and (is_worn or goes_on or words[0] in ("with", "wearing"))):
            break
        found, words = found + words[: len(words) - len(after)], after
    return Thing(" ".join(name), " ".join(found)), words


def _phrase(words: list[str], plain_verbs: bool) -> tuple[list[str], list[str]]:
    start = next((n for n, word in enumerate(words) if word not in DETERMINERS), len(words))
    for end in range(start, len(words)):
        word, following = words[end], "".join(words[end + 1 : end + 2])
        if (
            word in ("and", ",")
            and end > start
            and (end == start + 1 or words[end - 1] in WORN)
            and following in WORN
        ):
            continue
        is_verb = _is_verb(word, plain_verbs) or (word.endswith("s") and following in DETERMINERS)
        if word in {*PREPOSITIONS, *AUXILIARIES, *DETERMINERS, ",", "not"} or (
            is_verb and end > start
        ):
            return words[start:end], words[end:]
    return words[start:], []


def _is_verb(word: str, plain: bool) -> bool:
    """Uninflected, most verbs are nouns too: `a red watch`."""
    if word in VERBS:
        return plain
    is_participle = bool(re.fullmatch(r"\w*[aeiouy]\w*ing|parked|seated|dressed", word))
    return word not in NOT_VERBS and (is_participle or bool(known_form(word, VERBS)))
