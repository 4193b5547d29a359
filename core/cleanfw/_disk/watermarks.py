"""Telling whether anything was put in what an interrupted removal left."""

import os

from cleanfw._disk.listing import Summary
from cleanfw._disk.remnants import (
    FILE,
    FOLDER,
    IGNORE_FILE,
    LINKED_FOLDER,
    Watermark,
    has_our_ignore_file,
    pointed_at,
    verify,
)
from cleanfw._disk.tree import Tree, has_hard_links, newest, newest_file
from cleanfw._model.facts import Claim


def watermark_of(tree: Tree, path: str) -> Watermark:
    rows = tree.rows_of([path])
    if not tree.has_directory(path):
        return Watermark(FILE, max(newest(rows), 0))  # the rename itself changes its ctime
    kind = LINKED_FOLDER if has_hard_links(rows) else FOLDER
    return Watermark(kind, max(newest_file(rows, by_ctime=True), 0))


def was_added_to(tree: Tree, remnant: Claim) -> bool:
    status = tree.status(remnant.path)
    watermark = status and verify(remnant.path, status.st_ino)
    if not watermark:
        return False
    if pointed_at(remnant.path):
        return any(_is_past(tree, part, watermark) for part in remnant.companions)
    return _is_past(tree, remnant.path, watermark)


def _without_ignore_file(path: str, top: Summary) -> Summary:
    """We wrote that one ourselves, after the watermark was taken."""
    try:
        with os.scandir(path) as entries:
            files = (
                one for one in entries if one.name != IGNORE_FILE and not one.is_dir(follow_symlinks=False)
            )
            statuses = [file.stat(follow_symlinks=False) for file in files]
    except OSError:
        return top
    return top._replace(
        newest_mtime=max((status.st_mtime_ns for status in statuses), default=0),
        newest_ctime=max((status.st_ctime_ns for status in statuses), default=0),
    )


def _is_past(tree: Tree, path: str, watermark: Watermark) -> bool:
    rows = tree.rows_of([path])
    if watermark.kind == FILE:
        return watermark_of(tree, path) != watermark
    if rows and has_our_ignore_file(path):
        rows = [_without_ignore_file(path, Summary._make(rows[0])), *rows[1:]]
    if watermark.kind == FOLDER:
        return newest_file(rows, by_ctime=True) > watermark.nanoseconds
    # Removing one hard link changes the ctime of the others, and an mtime may lie in the future, so a
    # write shows as both. The top is emptied first, so there ctime alone also shows what was moved in.
    return newest_file(rows[:1], by_ctime=True) > watermark.nanoseconds or any(
        min(folder.newest_mtime, folder.newest_ctime) > watermark.nanoseconds
        for folder in map(Summary._make, rows)
    )
