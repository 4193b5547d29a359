"""Having a manager remove something by its own command."""

from attrs import frozen

from cleanfw._model.errors import IncompleteError
from cleanfw._model.facts import Command
from cleanfw._model.vocabulary import Hazard
from cleanfw._plugins.context import Context
from cleanfw._removal.refusals import Skip


@frozen
class Permissions:
    """Which hazards the caller accepts in a manager's command."""

    network: bool
    attended: bool

    def check(self, command: Command) -> None:
        if Hazard.NETWORK in command.hazards and not self.network:
            raise Skip(f"{command.argv[0]} would use the network; run again with --allow-network")
        if Hazard.BLOCKING_PROMPT in command.hazards and not self.attended:
            raise Skip(f"{command.argv[0]} may wait for an answer, so an unattended run does not use it")


def run_command(command: Command, context: Context) -> str:
    """Run a manager's removal. Returns what went wrong, if anything."""
    try:
        output = context.programs.run(command)
    except IncompleteError as error:
        return str(error)
    return f"{command.argv[0]} failed: {output.complaint}" if output.status else ""
