"""Commands for training sets and models."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from odm.cli.root import (
    EXISTING_FILE,
    FOLDER,
    NEW_FILE,
    note,
    print_table,
    time_option,
    with_caller,
    workspace_option,
    write_new,
)
from odm.learning.settings import BACKBONES, PRESETS
from odm.levels import LEVELS

if TYPE_CHECKING:
    from odm.workflows.base.caller import Caller


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@click.group()
@workspace_option
def dataset() -> None:
    """Build, list, export, rename and delete training sets."""


@dataset.command()
@click.argument("name")
@click.option(
    "--source",
    "pool",
    type=click.Choice(["people", "simulated", "formula"]),
    help="Whose votes. Default: the first of these that has any.",
)
@click.option("--method", help="reliability (the default) or majority.")
@click.option("--sector", "sectors", multiple=True, help="Only these sectors.")
@click.option("--campaign", "campaigns", multiple=True, help="Only the votes of these campaigns.")
@click.option("--leave-out", multiple=True, metavar="CAMPAIGN", help="Not this campaign's votes.")
@time_option("--from", "start_s", "Only scenes from this time on.")
@time_option("--to", "end_s", "Only scenes before this time.")
@with_caller
def build(caller: "Caller", name: str, **choices: Any) -> None:
    """Turn the votes into a named set of labelled scenes, which never changes."""
    from odm.workflows.teach.datasets import build_dataset, find_dataset

    note(*build_dataset(caller, name, **_given(choices)))
    built = find_dataset(caller, name)
    spread = ", ".join(f"{n} at level {i + 1}" for i, n in enumerate(built.scenes_per_level))
    scenes = sum(built.scenes_per_level)
    click.echo(f"{built.name}: {scenes} scene{'s' * (scenes != 1)} ({built.source}): {spread}")


@dataset.command("list")
@with_caller
def list_datasets(caller: "Caller") -> None:
    """List the training sets."""
    from odm.workflows.teach.datasets import list_datasets

    levels = [f"level_{level}" for level in LEVELS]
    rows = (
        {
            **vars(d),
            "scenes": sum(d.scenes_per_level),
            **dict(zip(levels, d.scenes_per_level, strict=True)),
        }
        for d in list_datasets(caller)
    )
    print_table(rows, ["name", "scenes", "source", "method", *levels])


@dataset.command("export")
@click.argument("name")
@click.argument("folder", metavar="DIR", type=FOLDER)
@with_caller
def export_dataset(caller: "Caller", name: str, folder: Path) -> None:
    """Write a set as image files and labels.csv, which `odm import images` reads back."""
    from odm.workflows.teach.export import export_dataset

    export_dataset(caller, name, folder)
    note(f"Wrote {folder}.")


@dataset.command("rename")
@click.argument("name")
@click.argument("new_name")
@with_caller
def rename_dataset(caller: "Caller", name: str, new_name: str) -> None:
    """Give a set another name."""
    from odm.workflows.teach.corrections import rename_dataset
    from odm.workflows.teach.datasets import find_dataset

    click.echo(rename_dataset(caller, find_dataset(caller, name).id, new_name))


@dataset.command("delete")
@click.argument("name")
@with_caller
def delete_dataset(caller: "Caller", name: str) -> None:
    """Delete a set, unless the model in use was trained on it. The votes stay."""
    from odm.workflows.teach.corrections import delete_dataset
    from odm.workflows.teach.datasets import find_dataset

    delete_dataset(caller, (found := find_dataset(caller, name)).id)
    note(f"Deleted the training set {found.name}.")


def _print_comparison(comparison: dict[str, Any]) -> None:
    from odm.spreadsheet import to_csv
    from odm.workflows.base.models import SOURCES
    from odm.workflows.teach.scoring import score_rows, verdict

    note(verdict(comparison), f"The labels come from {SOURCES[comparison['source']]}.")
    click.echo(to_csv(score_rows(comparison)), nl=False)


@click.command()
@click.argument("dataset_name", metavar="DATASET")
@click.option("--name", required=True, metavar="MODEL", help="What to call the new model.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default="default",
    help="'paper' is the paper's exact recipe.",
)
@click.option("--backbone", type=click.Choice(BACKBONES), help="'auto' fine-tunes a starter.")
@click.option(
    "--pretrained", metavar="torchvision|FILE", help="ImageNet weights, for GoogLeNet or ResNet-18."
)
@click.option("--epochs", type=int)
@click.option("--seed", type=int)
@click.option(
    "--holdout",
    type=float,
    help="Keep this latest share for scoring, in place of cross-validation.",
)
@click.option("--alpha", type=float, help="The ordered loss's boundary.")
@click.option("--margin", type=float, help="The ordered loss's margin m.")
@click.option("--temperature", type=float, help="The ordered loss's T.")
@with_caller
def train(caller: "Caller", dataset_name: str, name: str, preset: str, **changes: Any) -> None:
    """Train a model on a set, and score it on scenes that it had not seen."""
    from tqdm import tqdm

    from odm.workflows.teach.training import train_model

    settings = replace(PRESETS[preset], **_given(changes))
    with tqdm(total=settings.epochs, unit="epoch", disable=None, leave=False) as bar:

        def on_epoch(point: dict[str, Any]) -> None:
            bar.total = point["epochs"]
            bar.set_description(refresh=False)
            bar.set_postfix(loss=point["loss"], refresh=False)
            bar.update()

        def on_practice(done: float) -> None:
            bar.set_description(f"Learning to read this display: {done:.0%}")

        model = train_model(caller, dataset_name, name, settings, on_epoch, on_practice)
    _print_comparison(model.comparison)
    note(f"Saved the model {model.name}. `odm model use` puts it in use.")


@click.command()
@click.argument("model_name", metavar="MODEL")
@click.argument("dataset_name", metavar="DATASET")
@click.option("--holdout", type=float, help="Score on this latest share of the set.")
@with_caller
def evaluate(caller: "Caller", model_name: str, dataset_name: str, holdout: float | None) -> None:
    """Score a model, beside the active one and a baseline, on scenes that are new to it."""
    from odm.workflows.teach.scoring import evaluate_model

    _print_comparison(evaluate_model(caller, model_name, dataset_name, holdout))


@click.command()
@click.argument("dataset_name", metavar="DATASET")
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--epochs", type=int, help="Of the small network.")
@click.option("--googlenet-epochs", type=int, help="The paper has 80. 0 leaves GoogLeNet out.")
@click.option(
    "--resnet-weights",
    metavar="torchvision|FILE",
    help="Add a pretrained ResNet-18, for as many epochs as GoogLeNet.",
)
@click.option("--seeds", type=int, help="How often to repeat the ablation.")
@with_caller
def experiments(caller: "Caller", dataset_name: str, folder: Path, **choices: Any) -> None:
    """Run the paper's experiments, and write tables and plots. Run it again to resume."""
    from odm.experiments import run_experiments
    from odm.workflows.base.models import starter
    from odm.workflows.teach.examples import examples_of

    examples = examples_of(caller, dataset_name)
    untaught = starter(examples.encoding).load()
    click.echo(run_experiments(examples, folder, untaught, **_given(choices)))


@click.group()
@workspace_option
def model() -> None:
    """List, use, export, import, rename and delete models."""


@model.command("list")
@with_caller
def list_models(caller: "Caller") -> None:
    """List the models."""
    from odm.workflows.base.models import list_models, promotions

    active, models = [history[-1] for history in promotions(caller).values()], list_models(caller)
    note(*filter(None, (m.damage for m in models)))
    unknown = {"trained_scenes": ""}
    rows = (
        {**(unknown if m.damage else vars(m.card)), **vars(m), "active": int(m in active)}
        for m in models
    )
    print_table(rows, ["name", "active", "source", "dataset", "trained_scenes", "encoding"])


@model.command()
@click.argument("name", metavar="MODEL")
@with_caller
def use(caller: "Caller", name: str) -> None:
    """Make a model the active one for its kind of input."""
    from odm.workflows.base.models import find_model, promote

    promote(caller, name)
    note(find_model(caller, name).provenance)


@model.command("export")
@click.argument("name", metavar="MODEL")
@click.argument("file", type=NEW_FILE)
@with_caller
def export_model(caller: "Caller", name: str, file: Path) -> None:
    """Write a model's checkpoint. It holds no tracks, callsigns or raters' names."""
    from odm.workflows.base.models import export_model

    write_new(file, export_model(caller, name))


@model.command("import")
@click.argument("file", type=EXISTING_FILE)
@click.option("--name", help="Default: the file's name.")
@with_caller
def import_model(caller: "Caller", file: Path, name: str | None) -> None:
    """Add a checkpoint to the workspace."""
    from odm.workflows.base.models import import_model

    click.echo(import_model(caller, file, name))


@model.command("rename")
@click.argument("name", metavar="MODEL")
@click.argument("new_name")
@with_caller
def rename_model(caller: "Caller", name: str, new_name: str) -> None:
    """Give a model another name."""
    from odm.workflows.base.models import named_model
    from odm.workflows.teach.corrections import rename_model

    click.echo(rename_model(caller, named_model(caller, name), new_name))


@model.command("delete")
@click.argument("name", metavar="MODEL")
@with_caller
def delete_model(caller: "Caller", name: str) -> None:
    """Delete a model that is not in use."""
    from odm.workflows.base.models import named_model
    from odm.workflows.teach.corrections import delete_model

    delete_model(caller, found := named_model(caller, name))
    note(f"Deleted the model {found.name}.")


COMMANDS = [dataset, train, evaluate, experiments, model]
