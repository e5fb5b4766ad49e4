"""The small centre with configurations: AVALON and BRIGADOON apart, or together as NORTH."""

from odm.workflows.base.configurations import define_configuration
from odm.workflows.base.openings import enter_opening, used_schemes
from odm.workflows.base.sectors import combine_sectors
from tests.centre import START_S

PARTS = ("AVALON", "BRIGADOON")


def configure(caller, *openings):
    """Each opening is a configuration, its first minute since `START_S`, and its end."""
    combine_sectors(caller, "NORTH", PARTS)
    define_configuration(caller, "", "one", ["NORTH"])
    define_configuration(caller, "", "two", PARTS)
    for name, first, stop in openings:
        enter_opening(caller, "", name, START_S + 60 * first, START_S + 60 * stop)
    return caller


def used(caller, centre=""):
    return [
        (each.configuration.name, (each.start_s - START_S) // 60, (each.end_s - START_S) // 60)
        for each in used_schemes(caller, 0, 2**40).get(centre, [])
    ]
