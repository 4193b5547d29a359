"""The places from which things get started. What they run or load is needed."""

import os
from collections.abc import Iterator
from typing import Any

from cleanfw import Adapter, Fact, Host
from cleanfw_adapters.general.launchers import places


def cleanfw_adapter() -> Adapter:
    return Adapter(
        api_version=1,
        summary="Keeps what scripts, services, timers, hooks and editors start",
        finds=(".git", "hooks", *places.PROJECT_MCP_SETTINGS),
        commands={"crontab -l": ()},
        variables=(*places.VARIABLES, "PATH", "USER", "JUPYTER_PATH"),
    )


def cleanfw_screen(host: Host) -> Iterator[Fact]:
    # Its patterns take a while to compile, and most commands need none.
    from cleanfw_adapters.general.launchers.kinds import launches

    return launches(host)


def cleanfw_sample(home: Any) -> None:
    home.environ["PATH"] = os.defpath  # the real one leads into the real home
    home.write("app/serve.py", "print('serving')\n")
    home.write(".config/systemd/user/app.service", "[Service]\nExecStart=python3 %h/app/serve.py\n")
    home.write(".bashrc", "alias serve='cd ~/app && python3 serve.py'\n")
    home.write("app/.mcp.json", '{"mcpServers": {"app": {"command": "python3", "args": ["serve.py"]}}}')
