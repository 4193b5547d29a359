"""What lies outside an item and still bears on it."""

from attrs import frozen

from cleanfw._model.facts import Claim
from cleanfw._model.paths import overlap, within
from cleanfw._model.statements import CORE, Failure
from cleanfw._scanning.links import Links
from cleanfw._scanning.survey import Survey


@frozen
class Surroundings:
    """The outcome of a wide survey, which narrower ones can borrow."""

    links: Links
    needs: dict[str, tuple[str, ...]]
    """The cache entries that each dependency tree is compared with."""
    unsearched: str
    """Why links from somewhere in the home may have been missed, if so."""

    @classmethod
    def of(cls, survey: Survey) -> "Surroundings":
        home = survey.context.user.home
        needs: dict[str, tuple[str, ...]] = {}
        unsearched = "" if survey.covers(home) else "only a scan of the whole home rules that out"
        for path, _ in sorted(survey.seen.unreadable):
            # Another user's folder, such as a container's volume, holds no environment of ours.
            if (
                within(path, home)
                and (status := survey.tree.status(path))
                and status.st_uid == survey.context.user.uid
            ):
                unsearched = unsearched or f"{path} cannot be searched for them"
        for adapter, fact, _ in survey.statements:
            if isinstance(fact, Claim) and fact.needs:
                needs[fact.path] = needs.get(fact.path, ()) + fact.needs
            elif isinstance(fact, Failure) and adapter == CORE and overlap(fact.path, home):
                unsearched = "a part of the home was not searched"
        return cls(Links(survey), needs, unsearched)
