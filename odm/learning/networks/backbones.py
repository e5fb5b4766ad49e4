"""The convolutional networks, which take images in any encoding."""

import pickle
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.backends import cudnn

from odm.errors import Refusal
from odm.imaging.images import Images
from odm.learning.settings import Settings

_SMALL_WIDTHS = (24, 32, 48, 64)
_IMAGENET_MEAN, _IMAGENET_SPREAD = (123.7, 116.3, 103.5), 57.6  # as ResNet takes its pixels
_BATCH = 32
_PRECISION = threading.Lock()  # the setting holds for the whole process


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Embedder(nn.Module):
    """8-bit images (N × 224 × 224 × 3) to embeddings, not yet normalised."""

    offset: Tensor
    scale: Tensor

    def __init__(self, body: nn.Module, width: int, settings: Settings) -> None:
        super().__init__()
        self.body = body
        self.embedding = nn.Linear(width, settings.dimensions)
        self.centre = (
            nn.BatchNorm1d(settings.dimensions, affine=False) if settings.centred else nn.Identity()
        )
        # ImageNet's GoogLeNet takes pixels from -1 to 1.
        self.register_buffer("offset", torch.full((3,), 127.5))
        self.register_buffer("scale", torch.tensor(127.5))

    def standardise_on(self, images: Images) -> None:
        """Make the background zero, be it black or white, so that only what is drawn counts."""
        pixels = images.spread(_BATCH).squares().reshape(-1, 3)
        self.offset.copy_(torch.from_numpy(np.median(pixels, axis=0)))
        spread = (torch.from_numpy(pixels.astype(np.float32)) - self.offset).square().mean().sqrt()
        self.scale.copy_(spread.clamp(min=8))

    def forward(self, images: Tensor) -> Tensor:
        # Broadcasting over whole rows is several times faster than over three channels.
        rows = images.flatten(2).float().sub_(self.offset.repeat(images.shape[2])).div_(self.scale)
        features = self.body(rows.view(images.shape).permute(0, 3, 1, 2))
        with torch.autocast(images.device.type, enabled=False):
            return self.centre(self.embedding(features.float()))


class _SumPool(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return maps.float().sum(dim=(2, 3)) / 16


def build(backbone: str, settings: Settings) -> Embedder:
    """A network with random weights."""
    if backbone != "small":
        from torchvision.models import GoogLeNet, resnet18

        body = (
            resnet18() if backbone == "resnet18" else GoogLeNet(aux_logits=False, init_weights=True)
        )
        width, body.fc = body.fc.in_features, nn.Identity()
        return Embedder(body, width, settings)
    # No bias, no normalisation and a sum at the end: twice the traffic gives twice the features.
    layers: list[nn.Module] = [nn.Conv2d(3, _SMALL_WIDTHS[0], 4, stride=4, bias=False), nn.ReLU()]
    for narrow, wide in pairwise(_SMALL_WIDTHS):
        layers += [nn.Conv2d(narrow, wide, 3, stride=2, padding=1, bias=False), nn.ReLU()]
    width = _SMALL_WIDTHS[-1]
    # Centred features and one more layer let the embedding turn, and not only grow, with a count.
    layers += [_SumPool(), nn.BatchNorm1d(width), nn.Linear(width, width), nn.ReLU()]
    return Embedder(nn.Sequential(*layers), width, settings)


def restore(backbone: str, settings: Settings, weights: Mapping[str, NDArray[Any]]) -> Embedder:
    network = build(backbone, settings)
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise ValueError(f"its weights are not those of the {backbone} network") from error
    return network


def weights_of(network: nn.Module) -> dict[str, NDArray[Any]]:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_pretrained(network: Embedder, backbone: str, source: str) -> None:
    """Start from torchvision's ImageNet weights, or from a file of that form."""
    weights = _download(backbone) if source == "torchvision" else _read(Path(source))
    # The classifier and GoogLeNet's auxiliary heads have no use here.
    wanted = {name: weights[name] for name in network.body.state_dict() if name in weights}
    try:
        network.body.load_state_dict(wanted)
    except RuntimeError as error:
        name = type(network.body).__name__
        raise Refusal(f"{Path(source).name} does not hold torchvision's {name}.") from error
    if backbone == "resnet18":
        network.offset.copy_(torch.tensor(_IMAGENET_MEAN))
        network.scale.fill_(_IMAGENET_SPREAD)


def _download(backbone: str) -> Mapping[str, Any]:
    from torchvision.models import get_model_weights

    published = get_model_weights(backbone).IMAGENET1K_V1
    try:
        return published.get_state_dict(check_hash=True, weights_only=True)
    except (OSError, RuntimeError) as error:
        raise Refusal(
            f"Could not download {published.url}. Fetch it elsewhere and give the file instead."
        ) from error


def _read(path: Path) -> Mapping[str, Any]:
    if not path.is_file():
        raise Refusal(f"There is no file {path}. Give a file of weights, or 'torchvision'.")
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except (
        pickle.UnpicklingError,
        safetensors.SafetensorError,
        *(OSError, EOFError, RuntimeError, TypeError, ValueError, LookupError),
    ) as error:
        raise Refusal(f"{path.name} is not a .pth or .safetensors file of weights.") from error


@contextmanager
def _full_precision() -> Iterator[None]:
    """Left alone, a GPU convolves with ten bits of precision, and gives other levels than a CPU.

    `cudnn.flags` would fail in a program that has set a precision of its own.
    """
    convolutions = cudnn.conv  # type: ignore[attr-defined]
    with _PRECISION:
        before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
        try:
            yield
        finally:
            convolutions.fp32_precision = before


@torch.no_grad()
def embed(network: nn.Module, images: Images) -> NDArray[np.float64]:
    """The network's output for each image, in full precision."""
    where = device()
    network.to(where, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    outputs = []
    for part in map(Images.squares, images.batches(_BATCH)):
        # The kernels, and so the rounding, change with the size of the batch. Keep it the same.
        batch = np.zeros((_BATCH, *part.shape[1:]), dtype=np.uint8)
        batch[: len(part)] = part
        with _full_precision():
            outputs.append(network(torch.from_numpy(batch).to(where))[: len(part)].cpu())
    return torch.cat(outputs).double().numpy()
