"""What a training run can be told, and the two presets."""

from dataclasses import dataclass

from odm.errors import Refusal

DEFAULT_HOLDOUT = 0.2  # for the convolutional networks, which are too slow to cross-validate
PAPER_HOLDOUT = 0.3

# "auto" fine-tunes the starter that reads the images.
BACKBONES = ("auto", "small", "googlenet", "resnet18")

_LIMITS = {
    "epochs": (1, 1000),
    "seed": (0, 2**32 - 1),
    "alpha": (0.01, 2),
    "margin": (0, 2),
    "temperature": (0, 1000),
    "holdout": (0, 0.9),
    "ordered_weight": (0, 100),
    "dimensions": (2, 2048),
    "learning_rate": (1e-8, 1),
    "halve_every": (1, 1000),
    "batch_size": (4, 1024),
    "epoch_scenes": (0, 100_000),
    "ordinal_weight": (0, 100),
    "shift_px": (0, 56),
    "calibration_share": (0, 0.5),
}


@dataclass(frozen=True)
class Settings:
    backbone: str = "auto"
    epochs: int = 20
    seed: int = 0
    alpha: float = 1.4
    margin: float = 0.8
    temperature: float = 20.0
    holdout: float | None = None  # the latest share of a training set, kept for scoring
    ordered_weight: float = 0.3  # of the ordered loss in the default model, beside the votes
    pretrained: str | None = None  # ImageNet weights: "torchvision", or a file's path

    # The rest concerns the convolutional networks alone.
    dimensions: int = 32
    learning_rate: float = 2e-3
    halve_every: int = 5  # epochs
    batch_size: int = 32
    epoch_scenes: int = 400  # a smaller set is repeated, so that it still gets enough steps
    summed: bool = False  # the loss as the paper prints it, instead of its mean
    centred: bool = True  # subtract the embeddings' mean before normalising
    ordinal_weight: float = 1.0
    shift_px: int = 8  # images are moved at random by up to this much
    calibration_share: float = 0.15  # kept from the network, to measure its confidence on

    @property
    def fine_tunes(self) -> bool:
        return self.backbone == "auto"

    def __post_init__(self) -> None:
        if self.backbone not in BACKBONES:
            raise Refusal(f"'{self.backbone}' is not a backbone. Choose {', '.join(BACKBONES)}.")
        for name, (least, most) in _LIMITS.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise Refusal(f"The setting {name} must be from {least} to {most}, not {value}.")
        if self.margin >= self.alpha:
            raise Refusal(f"The margin ({self.margin}) must be less than alpha ({self.alpha}).")
        if self.pretrained is not None and self.backbone in ("auto", "small"):
            raise Refusal("Pretrained weights are for GoogLeNet or ResNet-18. Choose one of them.")


PRESETS = {
    "default": Settings(),
    "paper": Settings(
        backbone="googlenet",
        epochs=80,
        holdout=PAPER_HOLDOUT,
        dimensions=512,
        learning_rate=1e-4,
        halve_every=10,
        epoch_scenes=0,
        summed=True,
        centred=False,
        ordinal_weight=0.0,
        shift_px=0,
        calibration_share=0.0,
    ),
}
