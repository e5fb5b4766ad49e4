"""The `odm` command, run in this process."""

import io

import pandas as pd
from click.testing import CliRunner

from odm.cli import main


def odm(*arguments, fails=False, **options):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], **options)
    assert bool(result.exit_code) == fails, result.output
    return result


def table(*arguments):
    return pd.read_csv(io.StringIO(odm(*arguments).stdout))
