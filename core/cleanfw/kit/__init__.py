"""What adapters are built from: places, layouts, the comparison of a tree with its manifest, and wording."""

from cleanfw._disk.folders import written
from cleanfw.kit._comparison import Differences, compare
from cleanfw.kit._downloads import archive_and_copy, unpacked_at, worth_hashing
from cleanfw.kit._entries import Files, Folders
from cleanfw.kit._git import committed_versions, compare_checkout, repository
from cleanfw.kit._installations import installation, protected
from cleanfw.kit._layouts import Cache, Store, foreign
from cleanfw.kit._manifests import Manifest, Original, digest_of, read_record, read_tar, read_zip
from cleanfw.kit._outputs import listed_output, read_rules
from cleanfw.kit._places import Expand, Place, env, every, expanded, first, home, setting, xdg
from cleanfw.kit._settings import parse, read_settings
from cleanfw.kit._tags import TAG, divide, part_of, read_tag
from cleanfw.kit._wording import naming

__all__ = [
    "TAG",
    "Cache",
    "Differences",
    "Expand",
    "Files",
    "Folders",
    "Manifest",
    "Original",
    "Place",
    "Store",
    "archive_and_copy",
    "committed_versions",
    "compare",
    "compare_checkout",
    "digest_of",
    "divide",
    "env",
    "every",
    "expanded",
    "first",
    "foreign",
    "home",
    "installation",
    "listed_output",
    "naming",
    "parse",
    "part_of",
    "protected",
    "read_record",
    "read_rules",
    "read_settings",
    "read_tag",
    "read_tar",
    "read_zip",
    "repository",
    "setting",
    "unpacked_at",
    "worth_hashing",
    "written",
    "xdg",
]
