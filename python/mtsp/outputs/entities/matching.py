"""Decides which sightings of similar names are one entity.

Links decide where there are any. Otherwise the same name is the same entity, unless the types or,
for people, the texts tell the two apart. A surname alone needs a sign that it is the same person.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field

from mtsp.document.names import Name
from mtsp.outputs.entities.people import Profile
from mtsp.outputs.entities.sightings import Sighting

_NAMESAKES = 40
"""A sighting is compared with so many entities of its name, which keeps the time linear."""
_ANCHORS = 200


def _differ(one: Set[object], other: Set[object]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


@dataclass(slots=True, eq=False)
class Group:
    """The sightings of one entity, and all that they say of it."""

    name: Name | None
    link: str | None
    sightings: list[Sighting] = field(default_factory=list)
    profile: Profile = field(default_factory=Profile)
    titles: set[str] = field(default_factory=set)
    company: set[str] = field(default_factory=set)
    places: set[str] = field(default_factory=set)
    documents: set[int] = field(default_factory=set)

    def add(self, sighting: Sighting) -> None:
        self.sightings.append(sighting)
        self.documents.add(sighting.document)
        if sighting.profile:
            if len(self.profile.anchors) < _ANCHORS:
                self.profile |= sighting.profile
            self.titles.add(sighting.title)
            self.company |= sighting.company
            self.places |= sighting.places

    def excludes(self, sighting: Sighting, said: Profile) -> bool:
        """Whether the name itself, or a document that has both, shows another person."""
        kinds = {kind for kind, _ in self.profile.marks}
        is_slip = sighting.certainty is not None and self.likeness(said)
        return (
            sighting.is_distinct and sighting.document in self.documents and not is_slip
        ) or any(mark[0] in kinds and mark not in self.profile.marks for mark in said.marks)

    def likeness(self, said: Profile) -> int:
        """How many kinds of description the two share."""
        known = self.profile
        return bool(known.fields & said.fields) + bool(known.anchors & said.anchors)

    def ties(self, sighting: Sighting, said: Profile) -> int:
        """How much suggests one person: the names around both, and twice one in a description."""
        if sighting.document in self.documents:
            return 2
        described = said.anchors & self.company or self.profile.anchors & sighting.company
        return len(sighting.company & self.company) + 2 * bool(described)

    def is_told_apart(self, sighting: Sighting, said: Profile) -> bool:
        known, ties = self.profile, self.ties(sighting, said)
        if any(map(_differ, *((p.fields, p.genders, p.decades) for p in (known, said)))):
            return ties < 2
        is_near = said.anchors & self.places or known.anchors & sighting.places
        return _differ(known.anchors, said.anchors) and not (ties or is_near)


def _thing(name: Name, groups: list[Group]) -> Group | None:
    """One word may name a firm and a town. A longer name with two types is a model's slip."""
    typed = [own for own in groups if own.name and own.name.type in (name.type, None)]
    fitting = typed or (groups if name.type is None or len(name.words) > 1 else [])
    return max(fitting, key=lambda group: len(group.documents), default=None)


def _person(sighting: Sighting, said: Profile, groups: list[Group]) -> Group | None:
    def support(group: Group) -> tuple[int, int]:
        return group.likeness(said), group.ties(sighting, said)

    fitting = [
        group
        for group in groups
        if not (group.excludes(sighting, said) or group.is_told_apart(sighting, said))
        # The linker has seen this name and has not chosen that entry.
        and (group.link is None or any(support(group)))
    ]
    best = max(fitting, key=lambda group: (*support(group), len(group.documents)), default=None)
    described = [group for group in fitting if group.profile.fields or group.profile.anchors]
    if best is None or any(support(best)) or len(described) < 2:
        return best
    # Nothing says which of several it is, so it stays with the others of which that is true.
    return next((group for group in fitting if group not in described), None)


def _short(
    sighting: Sighting, said: Profile, groups: list[Group], full: list[Group]
) -> Group | None:
    def fits(group: Group) -> bool:
        return bool(group.ties(sighting, said)) and not group.excludes(sighting, said)

    # A long document's own full names have been tried already.
    owners = [
        group
        for group in full
        if fits(group)
        and sighting.document not in group.documents
        and not _differ(group.profile.genders, said.genders)
    ]
    if len(owners) == 1:
        return owners[0]
    return next((group for group in groups if sighting.title in group.titles and fits(group)), None)


def _bridged(sighting: Sighting, said: Profile, chosen: Group, groups: list[Group]) -> None:
    """A sighting that is described as each of two groups are shows that they are one."""
    for group in [own for own in groups if own is not chosen and own.link is None]:
        if (
            said.anchors & group.profile.anchors
            and said.anchors & chosen.profile.anchors
            and not _differ(said.fields, group.profile.fields)
            and not any(chosen.excludes(own, own.profile or said) for own in group.sightings)
            and not group.excludes(sighting, said)
        ):
            for own in group.sightings:
                chosen.add(own)
            group.sightings = []
            groups.remove(group)


def _precedence(sighting: Sighting) -> tuple[bool, bool, bool, bool, int]:
    """The best known come first, so that the others can be compared with them."""
    name, said = sighting.name, sighting.profile
    is_short = name is None or len(name.words) == 1
    is_bare = said is None or not (said.fields or said.anchors)
    is_untyped = name is None or name.type is None
    return sighting.link is None, is_short, is_untyped, is_bare, sighting.number


def grouped(block: Iterable[Sighting]) -> Iterator[Group]:
    """The entities among the sightings of one block."""
    groups: list[Group] = []
    linked: dict[str, Group] = {}
    things: list[Group] = []
    full: list[Group] = []
    persons = defaultdict[tuple[str, ...], list[Group]](list)
    for sighting in sorted(block, key=_precedence):
        name, said = sighting.name, sighting.profile
        peers = persons[name.core] if name and said else things
        is_full = bool(said and name and len(name.words) > 1)
        if sighting.link is not None or name is None:
            chosen = linked.get(sighting.link or "")
        elif said is None:
            chosen = _thing(name, things[:_NAMESAKES])
        elif is_full:
            chosen = _person(sighting, said, peers[-_NAMESAKES:])
            if chosen and len(peers) <= _NAMESAKES:
                _bridged(sighting, said, chosen, peers)
        else:
            owners = [group for group in full[: 5 * _NAMESAKES] if group.sightings]
            chosen = _short(sighting, said, peers[-_NAMESAKES:], owners)
        if chosen is None:
            groups.append(chosen := Group(name, sighting.link))
            peers.append(chosen)
            full += [chosen] * is_full
            if sighting.link is not None:
                linked[sighting.link] = chosen
        chosen.add(sighting)
    return (group for group in groups if group.sightings)
