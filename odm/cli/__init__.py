"""The `odm` command. Each subcommand imports its workflow when it runs, so that it starts fast."""

from odm.cli import data, levels, planning, teaching, upkeep
from odm.cli.root import main

for _module in (data, levels, planning, teaching, upkeep):
    for _command in _module.COMMANDS:
        main.add_command(_command)

__all__ = ["main"]
