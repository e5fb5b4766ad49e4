"""The default model's training and embedding speed, as ratios to GoogLeNet in the same run."""

from time import perf_counter

import numpy as np
import torch
from torchvision.models import GoogLeNet

from benchmarks.swiss import swiss_day
from odm import OrderedLoss
from odm.assets import STARTER
from odm.learning.checkpoint import load
from odm.learning.fitting.descent import has_bfloat16
from odm.learning.fitting.training import new_network, train
from odm.learning.settings import PRESETS, Settings

SAMPLE = 192  # GoogLeNet is timed on this many images, after a warm-up, and scaled up


def seconds(work, *arguments):
    start = perf_counter()
    work(*arguments)
    return perf_counter() - start


def googlenet_image_s(images):
    """Plain float32 forward passes, without the conversion of the pixels."""
    network = GoogLeNet(aux_logits=False, init_weights=True).eval()
    batches = (
        torch.tensor(images.spread(SAMPLE).squares())
        .permute(0, 3, 1, 2)
        .float()
        .contiguous()
        .split(32)
    )
    with torch.inference_mode():
        network(batches[0])
        return sum(seconds(network, batch) for batch in batches) / SAMPLE


def googlenet_epoch_s(examples):
    """The paper preset's gradient steps alone: channels-last, in bfloat16 if that is faster."""
    paper = PRESETS["paper"]
    network = new_network(paper.backbone, paper, examples).to(memory_format=torch.channels_last)
    loss, optimiser = OrderedLoss(paper.dimensions), torch.optim.AdamW(network.parameters())
    bfloat16 = has_bfloat16(torch.device("cpu"))

    def step(rows):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            outputs = network(torch.tensor(examples.images.take(rows).squares()))
        optimiser.zero_grad()
        loss(outputs, torch.tensor(examples.levels[rows] - 1)).backward()
        optimiser.step()

    batches = np.arange(SAMPLE).reshape(-1, paper.batch_size)
    step(batches[0])
    return sum(seconds(step, rows) for rows in batches) * len(examples) / SAMPLE


def main():
    day, starter = swiss_day(), load(STARTER)
    learning = day.voted(day.panel("centre"), day.early)
    start = perf_counter()
    model = train(learning, Settings(), starter, learning_curve=True).model
    training_s, epoch_s = perf_counter() - start, googlenet_epoch_s(learning)

    def from_scenes():
        """Fresh copies, whose pairs of aircraft have not been measured yet."""
        for scenes in day.traffic:
            model.assess_scenes(scenes.take(np.arange(len(scenes))), in_sequence=True)

    scene_s = np.median([seconds(from_scenes) for _ in range(5)]) / len(day.scenes)
    plain_s = googlenet_image_s(day.scenes.images)
    print(f"{torch.get_num_threads()} threads")
    print(
        f"Training on {len(learning)} scenes, with cross-validation and the learning curve: "
        f"{training_s:.1f} s, or {training_s / epoch_s:.2f} of a GoogLeNet epoch of {epoch_s:.0f} s"
    )
    print(
        f"From scenes to levels, making the images included: {1 / scene_s:.0f} a second, "
        f"{plain_s / scene_s:.0f} times GoogLeNet's {1 / plain_s:.0f} float32 forward passes"
    )


if __name__ == "__main__":
    main()
