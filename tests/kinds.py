"""A workspace with two kinds of input, and models for both that nobody has promoted."""

from odm.learning.checkpoint import save
from odm.workflows.base.models import STARTER, import_model
from tests.centre import START_S, furnish, import_images, write_dotted_images

FOREIGN = "foreign"


def two_kinds(caller, folder, image_model):
    """The sequence 'dots' beside two sectors, and the models tracks, pictures-1 and pictures-2."""
    furnish(caller, end_s=START_S + 300)
    import_images(caller, write_dotted_images(folder / "dots", 3), "dots")
    import_model(caller, STARTER, "tracks")
    for number in (1, 2):  # with scores of their own, so that they do not share a file
        save(image_model.with_scores({"scenes": number}), folder / "model.safetensors")
        import_model(caller, folder / "model.safetensors", f"pictures-{number}")
    return caller
