"""What lies outside an item and still bears on it."""

from attrs import frozen

from cleanfw._model.facts import Claim
from cleanfw._model.paths import overlap
from cleanfw._model.statements import CORE, Failure
from cleanfw._scanning.links import Links
from cleanfw._scanning.survey import Survey


@frozen
class Surroundings:
    """The outcome of a wide survey, which narrower ones can borrow."""

    links: Links
    needs: dict[str, tuple[str, ...]]
    """The cache entries that each dependency tree is compared with."""
    home_searched: bool

    @classmethod
    def of(cls, survey: Survey) -> "Surroundings":
        home = survey.context.user.home
        needs: dict[str, tuple[str, ...]] = {}
        searched = survey.covers(home)
        for adapter, fact, _ in survey.statements:
            if isinstance(fact, Claim) and fact.needs:
                needs[fact.path] = needs.get(fact.path, ()) + fact.needs
            elif isinstance(fact, Failure) and adapter == CORE and overlap(fact.path, home):
                searched = False
        return cls(Links(survey), needs, searched)
