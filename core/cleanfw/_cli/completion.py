"""`completion`: the script that teaches a shell our commands."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from cleanfw._cli import terminal

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, options, adapters and paths.

    \b
    bash, in ~/.bashrc:
      eval "$(cleanfw completion bash)"
    zsh, in ~/.zshrc after compinit:
      eval "$(cleanfw completion zsh)"
    fish, in ~/.config/fish/config.fish:
      cleanfw completion fish | source
    """
    terminal.say(_SHELLS[shell](ctx.find_root().command, {}, "cleanfw", "_CLEANFW_COMPLETE").source())
