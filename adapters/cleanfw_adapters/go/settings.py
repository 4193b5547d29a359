"""Go's settings, as `go env` would resolve them."""

from cleanfw import Host, IncompleteError

VARIABLES = ("GOCACHE", "GOMODCACHE", "GONOPROXY", "GOPATH", "GOPRIVATE", "GOPROXY")
_MAX_FILE = 1 << 20


def go_settings(host: Host) -> dict[str, str]:
    """The file that `go env -w` writes, overridden by the environment. Empty values count as unset."""
    settings = {}
    if host.environ.get("GOENV") != "off":
        path = host.path_variable("GOENV") or host.xdg("config") / "go/env"
        try:
            lines = host.read_text(path, _MAX_FILE, follow=True).splitlines()
        except IncompleteError:
            lines = []
        settings = {name: value.strip() for name, _, value in (line.partition("=") for line in lines)}
    settings |= {name: host.environ[name] for name in VARIABLES if host.environ.get(name)}
    return {name: value for name, value in settings.items() if value}
