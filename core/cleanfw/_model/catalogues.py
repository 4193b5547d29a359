"""The fixed lists that classification uses. The docs are generated from them."""

SOURCE_BASENAMES = (
    *("Makefile", "CMakeLists.txt", "build.zig", "build.gradle", "pom.xml"),
    *("package.json", "Cargo.toml", "go.mod", "Gemfile", "composer.json"),
)

SOURCE_SUFFIXES = (
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"),
    *(".java", ".kt", ".kts", ".scala", ".groovy", ".gradle"),
    *(".zig", ".zon", ".rs", ".go", ".lua", ".nu", ".py", ".pyi", ".rb", ".php"),
    *(".js", ".jsx", ".ts", ".tsx", ".vue", ".svelte"),
    *(".sh", ".bash", ".zsh", ".fish", ".sql", ".proto"),
    *(".toml", ".yaml", ".yml", ".json", ".xml", ".html", ".css", ".scss", ".md", ".rst"),
)

DOCUMENT_ROOTS = ("Documents", "documents", "Download", "Downloads")
DOWNLOAD_ROOTS = ("Download", "Downloads")

GIT = "Git"
BARE_GIT = "bare Git"
VCS_MARKERS = {
    ".git": GIT,
    ".hg": "Mercurial",
    ".svn": "Subversion",
    ".bzr": "Bazaar",
    ".jj": "Jujutsu",
    ".sl": "Sapling",
    ".pijul": "Pijul",
    "_darcs": "Darcs",
    ".fslckout": "Fossil",
    "_FOSSIL_": "Fossil",
    "CVS": "CVS",
    "_MTN": "Monotone",
    ".bk": "BitKeeper",
    "BitKeeper": "BitKeeper",
    ".plastic": "Plastic",
    ".p4config": "Perforce",
    "$tf": "TFVC",
    ".tf": "TFVC",
    "RCS": "RCS",
    "SCCS": "SCCS",
}

KEEP_MARKER = ".cleanfw-keep"


def is_source_name(name: str, *, suffixes: bool = True) -> bool:
    """Whether a file of this name looks like source. `suffixes=False` asks about whole names only."""
    return name in SOURCE_BASENAMES or (suffixes and name.lower().endswith(SOURCE_SUFFIXES))
