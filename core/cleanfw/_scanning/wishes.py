"""What the settings say: what to keep, what to leave out, and where documents and projects lie."""

import os
import pwd
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from attrs import frozen

from cleanfw._config import Config, config_path
from cleanfw._model.catalogues import DOCUMENT_ROOTS, DOWNLOAD_ROOTS
from cleanfw._model.errors import InputError
from cleanfw._model.facts import Gap, Keep
from cleanfw._model.keep import KeepRules
from cleanfw._model.limits import Places
from cleanfw._model.paths import basename, lineage, overlap, parent, within
from cleanfw._model.statements import CORE, Statement
from cleanfw._model.vocabulary import Provenance
from cleanfw._plugins.context import Context
from cleanfw._scanning.keep_rules import dead_rules, keep_patterns
from cleanfw._system.user import User

MAX_HIDDEN = 100_000
"""Entries of a folder that are searched for hidden folders which are links."""
_WISH = Provenance.OPERATOR_CONFIGURATION


@frozen
class Wishes:
    keep: KeepRules
    excluded: frozenset[str]
    places: Places
    statements: tuple[Statement, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, context: Context, paths: Sequence[str] | None) -> "Wishes":
        """The user's own, and the keep rules of any other user whose home `paths` reach into."""
        user, config = context.user, context.config
        patterns, excluded = keep_patterns(config, user), _real(config.exclude, user)
        facts: list[Keep | Gap] = [Keep(path, f"{path} is excluded", provenance=_WISH) for path in excluded]
        others = list(_other_users(user, paths or ()))
        for other in others:
            try:
                theirs = keep_patterns(Config.load(other.environ), other)
            except InputError as error:
                facts.append(
                    Gap(other.home, f"its owner's keep rules are unknown: {error}", provenance=_WISH)
                )
            else:
                patterns += [other.home + one if one.startswith("/**/") else one for one in theirs]
        warnings = [
            f"the keep rule {rule} names nothing that exists; check it" for rule in dead_rules(config, user)
        ]
        for key, typed_paths in (("document-roots", config.document_roots), ("exclude", config.exclude)):
            warnings += [
                f"{typed} is missing or cannot be read; check {key}"
                for typed, path in zip(typed_paths, _real(typed_paths, user), strict=True)
                if not (os.path.lexists(path) if key == "exclude" else _is_readable_folder(path))
            ]
        statements = tuple(Statement(CORE, fact) for fact in facts)
        return cls(
            KeepRules(patterns), frozenset(excluded), _places(config, user, others), statements, (*warnings,)
        )


def keep_fact(path: str, pattern: str) -> Keep:
    return Keep(path, f"is kept by the rule {pattern}", provenance=_WISH)


def _real(typed_paths: Iterable[str], user: User) -> list[str]:
    return [os.path.realpath(os.path.join(user.home, user.expand(typed.strip()))) for typed in typed_paths]


def _is_readable_folder(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)


def _places(config: Config, user: User, others: list[User]) -> Places:
    homes = [user.home, *(other.home for other in others)]
    usual = [
        path for home in homes for name in DOCUMENT_ROOTS if os.path.isdir(path := os.path.join(home, name))
    ]
    downloads = {os.path.realpath(os.path.join(home, name)) for home in homes for name in DOWNLOAD_ROOTS}
    steps = filter(os.path.islink, lineage(os.path.normpath(user.environ["HOME"])))
    return Places(
        user.home,
        document_roots=tuple(sorted({*usual, *_real([*usual, *config.document_roots], user)})),
        download_roots=tuple(sorted(downloads)),
        home_links=tuple(os.path.join(os.path.realpath(parent(step)), basename(step)) for step in steps),
        other_homes=tuple(homes[1:]),
        project_roots=tuple(_real(config.project_roots, user)),
        keep_models=config.keep_models,
        hidden_roots=tuple(sorted({root for home in homes for root in _linked_in(home)})),
    )


def _linked_in(home: str) -> Iterator[str]:
    """The folders that links put in the place of hidden ones."""
    for folder in ("", ".config", ".local", ".local/share"):
        with suppress(OSError), os.scandir(os.path.join(home, folder)) as entries:
            for entry in islice(entries, MAX_HIDDEN):
                if (folder or entry.name[0] == ".") and entry.is_symlink() and os.path.isdir(entry):
                    target = os.path.realpath(entry)
                    yield from () if within(home, target) else [target]


def _other_users(user: User, paths: Sequence[str]) -> Iterator[User]:
    """The users whose homes overlap `paths`: accounts that can log in, and folders that hold our settings."""
    if not (outside := [path for path in paths if not within(path, user.home)]):
        return
    accounts = {
        one.pw_dir for one in pwd.getpwall() if not one.pw_shell.endswith(("nologin", "false", "sync"))
    }
    nearby = {step for path in outside for step in lineage(path)}
    if any(overlap(path, parent(user.home)) for path in outside) and _is_readable_folder(parent(user.home)):
        nearby.update(os.path.join(parent(user.home), name) for name in os.listdir(parent(user.home)))
    for home in sorted(accounts | nearby):
        other = User({"HOME": home}, home, user.uid, user.gid, elevated=False)
        if home[:1] != "/" or within(user.home, home) or not any(overlap(home, path) for path in outside):
            continue
        if os.path.isdir(home if home in accounts else parent(config_path(other))):
            yield other
