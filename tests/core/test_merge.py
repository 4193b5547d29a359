"""The merge on its own: no file is touched."""

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from cleanfw import (
    Candidate,
    Category,
    Claim,
    Confidence,
    Contradiction,
    Disposable,
    Gap,
    Keep,
    Namespace,
    Note,
    Ownership,
    Proof,
    Provenance,
    Unproven,
    Verdict,
    WorkTree,
)
from cleanfw._model.limits import CAUTION, Places
from cleanfw._model.merge import merge
from cleanfw._model.statements import CORE, FactIndex, Failure, Repository, Statement

PLACES = Places("/h")
ITEM = "/h/a/item"
PATHS = ["/h/a", ITEM, ITEM + "/in", "/h/a/item-2", "/h/b"]


def claim(path=ITEM, **fields):
    return Claim(path, "made it", category=Category.CACHE, identity="x", **fields)


def disposable(path=ITEM, proof=Proof.CACHE_FORMAT, **fields):
    return Disposable(path, "proves it", proof=proof, **fields)


def by(adapter, *facts, trusted=True):
    return [Statement(adapter, fact, trusted) for fact in facts]


PROVEN = by("one", claim(), disposable())


def judge(statements):
    return merge(ITEM, statements, PLACES)


def test_vocabulary_has_the_exact_spellings():
    assert set(Ownership) == {"authoritative", "unknown", "incomplete", "conflicting", "unavailable"}
    assert set(Confidence) == {
        "authoritative",
        "documented",
        "observed",
        "heuristic",
        "unknown",
        "contradicted",
    }
    assert set(Provenance) == {
        *("manager_metadata", "manager_query", "documented_format", "vcs_metadata", "operator_configuration"),
        *("process_observation", "filesystem_metadata", "path_heuristic", "name_heuristic"),
    }


@pytest.mark.parametrize(
    ("statements", "ownership"),
    [
        (PROVEN, "authoritative"),
        ([], "unknown"),
        (by("one", claim(confidence=Confidence.HEURISTIC), disposable()), "unknown"),
        (PROVEN + by("one", Gap("/h/a", "cut short")), "incomplete"),
        (PROVEN + by("one", Gap("/h/a", "no manager", unavailable=True)), "unavailable"),
        (PROVEN + by("two", claim()), "conflicting"),
    ],
)
def test_only_authoritative_ownership_allows_anything_in_a_namespace(statements, ownership):
    outside = judge(statements)
    inside = judge(statements + by("one", Namespace("/h/a", "a store")))
    assert outside.ownership == inside.ownership == ownership
    is_authoritative = ownership == "authoritative"
    assert outside.verdict == ("recommended" if is_authoritative else "manual-only")
    assert inside.verdict == ("recommended" if is_authoritative else "blocked")


def test_lying_in_a_namespace_is_not_ownership():
    assert judge(by("one", Namespace("/h/a", "a store"), disposable())).verdict == "blocked"


def test_inside_a_namespace_only_its_owners_evidence_counts():
    assert judge(PROVEN + by("two", Namespace("/h/a", "a store"))).verdict == "blocked"


def test_namespaces_nest():
    outer = by("two", Namespace("/h/a", "outer"))
    assert judge(PROVEN + outer + by("one", Namespace(ITEM, "inner"))).verdict == "recommended"
    untrusted = by("one", claim(), disposable(), Namespace(ITEM, "inner"), trusted=False)
    assert judge(untrusted + outer).verdict == "blocked"


def test_a_namespace_can_exclude_a_folder():
    assert judge(PROVEN + by("two", Namespace("/h/a", "prefix", excludes=[ITEM]))).verdict == "recommended"


def test_an_item_that_holds_anothers_namespace_is_blocked():
    assert judge(PROVEN + by("two", Namespace(ITEM + "/in", "a store"))).verdict == "blocked"


@pytest.mark.parametrize("proof", Proof)
def test_four_kinds_of_evidence_recommend_and_configuration_does_not(proof):
    wanted = "manual-only" if proof is Proof.OPERATOR_CONFIGURATION else "recommended"
    assert judge(by("one", claim(), disposable(proof=proof))).verdict == wanted


@pytest.mark.parametrize("provenance", Provenance)
def test_only_a_producer_can_be_the_source_of_disposal_evidence(provenance):
    from_producer = provenance in ("manager_metadata", "manager_query", "documented_format")
    verdict = judge(by("one", claim(), disposable(provenance=provenance))).verdict
    assert verdict == ("recommended" if from_producer else "manual-only")


def test_supporting_evidence_never_adds_up_to_a_recommendation():
    notes = [Note(ITEM, f"says {provenance}", provenance=provenance) for provenance in Provenance]
    judged = judge(by("one", *notes, Candidate(ITEM, "old, large and named like junk")))
    assert (judged.verdict, judged.category) == ("manual-only", "uncertain-purpose")


def test_anothers_evidence_does_not_prove_a_claim():
    assert judge(by("one", claim()) + by("two", disposable())).verdict == "manual-only"


def test_an_untrusted_adapter_can_restrict_but_not_recommend():
    assert judge(by("one", claim(), disposable(), trusted=False)).verdict == "manual-only"
    assert judge(PROVEN + by("two", Contradiction(ITEM, "no"), trusted=False)).verdict == "blocked"


def test_any_fact_with_contradicted_confidence_blocks():
    assert (
        judge(PROVEN + by("two", Note(ITEM, "no", confidence=Confidence.CONTRADICTED))).verdict == "blocked"
    )


@pytest.mark.parametrize(
    ("kind", "verdict"), [(Keep, "manual-only"), (Gap, "manual-only"), (Contradiction, "blocked")]
)
def test_vetoes_reach_ancestors_and_descendants_but_not_neighbours(kind, verdict):
    verdicts = [judge(PROVEN + by("two", kind(path, "no"))).verdict for path in PATHS]
    assert verdicts == [verdict, verdict, verdict, "recommended", "recommended"]


def test_a_veto_on_a_companion_holds_the_item():
    stated = by("one", claim(companions=["/h/b"]), disposable())
    assert judge(stated).verdict == "recommended"
    assert judge(stated + by("two", Keep("/h/b/in", "no"))).verdict == "manual-only"


def test_a_lockfile_must_be_tracked():
    def verdict(tracked):
        tree = WorkTree("/h/a", "git", tracked=tracked, untracked=())
        stated = by("one", claim(), disposable(lockfile="/h/a/x.lock")) + by("git", tree)
        return judge(stated + by(CORE, Repository("/h/a", "marker", vcs="Git"))).verdict

    assert (verdict(["x.lock"]), verdict(["y.lock"])) == ("recommended", "manual-only")


paths = st.sampled_from(PATHS)
names = st.lists(st.sampled_from(["item", "item/in", "item-2", "other"]), max_size=2)
vetoes = st.one_of(
    *(st.builds(kind, paths, st.just("no")) for kind in (Keep, Contradiction, Gap, Unproven, Failure)),
    st.builds(Gap, paths, st.just("no"), unavailable=st.just(True)),
)
facts = st.one_of(
    vetoes,
    st.builds(claim, paths, owns_contents=st.booleans(), confidence=st.sampled_from(Confidence)),
    st.builds(claim, st.just(ITEM), companions=st.sampled_from([(), ("/h/b",)])),
    st.builds(disposable, paths, st.sampled_from(Proof)),
    st.builds(Candidate, paths, st.just("guess"), category=st.sampled_from(Category)),
    st.builds(Namespace, paths, st.just("store")),
    st.builds(Note, paths, st.just("note")),
    st.builds(WorkTree, st.just("/h/a"), st.just("git"), tracked=names, untracked=names),
)
ADAPTERS = {"one": True, "two": True, "three": False}
adapters = st.sampled_from(list(ADAPTERS))
markers = st.builds(Repository, paths, st.just("marker"), vcs=st.sampled_from(["Git", "Mercurial"]))
statements = st.one_of(
    st.builds(lambda adapter, fact: Statement(adapter, fact, ADAPTERS[adapter]), adapters, facts),
    st.builds(Statement, st.just(CORE), markers, st.just(True)),
)
# Half of the worlds start out proven; otherwise hardly any would have something to lose.
worlds = st.builds(
    lambda base, more: base + more, st.sampled_from([[], PROVEN]), st.lists(statements, max_size=6)
)
many = settings(max_examples=300)


@many
@given(worlds, st.randoms())
def test_order_and_repetition_never_matter(world, random):
    shuffled = world + random.sample(world, len(world) // 2)
    random.shuffle(shuffled)
    one, other = judge(world), judge(shuffled)
    assert evolve(one, project=None) == evolve(other, project=None)


@many
@given(worlds, adapters, vetoes)
def test_an_added_veto_is_never_more_permissive(world, adapter, veto):
    assert CAUTION[judge(world + by(adapter, veto)).verdict] >= CAUTION[judge(world).verdict]


@many
@given(worlds, adapters)
def test_a_failed_adapter_is_never_more_permissive(world, adapter):
    survivors = [statement for statement in world if statement.adapter != adapter]
    failed = judge(survivors + by(adapter, Failure("/h/a", "crashed")))
    assert CAUTION[failed.verdict] >= CAUTION[judge(world).verdict]


@many
@given(worlds)
def test_a_recommendation_always_has_an_owner_and_its_evidence(world):
    judged = judge(world)
    if judged.verdict is Verdict.RECOMMENDED:
        assert judged.ownership is Ownership.AUTHORITATIVE
        assert Statement(judged.adapter, judged.disposable, True) in world


@many
@given(worlds)
def test_the_index_leaves_out_nothing_that_counts(world):
    index = FactIndex(world)
    assert judge(index.about(ITEM) + index.about("/h/b")).verdict == judge(world).verdict
