"""The default model's training and embedding speed, as ratios to GoogLeNet in the same run."""

from time import perf_counter

import numpy as np
import torch
from torchvision.models import GoogLeNet

from benchmarks.swiss import swiss_day
from odm import OrderedLoss
from odm.assets import STARTER
from odm.learning.checkpoint import load
from odm.learning.fitting.training import new_network, train
from odm.learning.settings import PRESETS

SAMPLE = 192  # GoogLeNet is timed on this many images, after a warm-up, and scaled up


def seconds(work, *arguments):
    start = perf_counter()
    work(*arguments)
    return perf_counter() - start


def googlenet_image_s(images):
    """Plain float32 forward passes, without the conversion of the pixels."""
    network = GoogLeNet(aux_logits=False, init_weights=True).eval()
    batches = torch.tensor(images[:SAMPLE]).permute(0, 3, 1, 2).float().contiguous().split(32)
    with torch.inference_mode():
        network(batches[0])
        return sum(seconds(network, batch) for batch in batches) / SAMPLE


def googlenet_epoch_s(examples):
    """The paper preset's gradient steps alone, at their fastest: channels-last, in bfloat16."""
    paper = PRESETS["paper"]
    network = new_network(paper.backbone, paper, examples).to(memory_format=torch.channels_last)
    loss, optimiser = OrderedLoss(paper.dimensions), torch.optim.AdamW(network.parameters())
    bfloat16 = torch.cpu._is_avx512_bf16_supported()

    def step(rows):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            outputs = network(torch.tensor(examples.images[rows]))
        optimiser.zero_grad()
        loss(outputs, torch.tensor(examples.levels[rows] - 1)).backward()
        optimiser.step()

    batches = np.arange(SAMPLE).reshape(-1, paper.batch_size)
    step(batches[0])
    return sum(seconds(step, rows) for rows in batches) * len(examples) / SAMPLE


def main():
    day, starter = swiss_day(), load(STARTER)
    learning, scenes = day.voted(day.early), day.scenes
    training_s = seconds(train, learning, PRESETS["default"], starter)
    epoch_s = googlenet_epoch_s(learning)
    embed_s, assess_s = (
        np.median([seconds(*call) for _ in range(5)]) / len(scenes)
        for call in (
            (starter.embed, scenes.images),
            (starter.assess, scenes.images, scenes.encoding),
        )
    )
    plain_s = googlenet_image_s(scenes.images)
    print(f"{torch.get_num_threads()} threads")
    print(
        f"Training on {len(learning)} scenes: {training_s:.1f} s, against 80 epochs of "
        f"{epoch_s:.0f} s: {80 * epoch_s / training_s:.0f} times faster"
    )
    print(f"Plain float32 GoogLeNet: {1 / plain_s:.0f} images a second")
    for name, image_s in (("Embedding", embed_s), ("Embedding, level and confidence", assess_s)):
        print(f"{name}: {1 / image_s:.0f} images a second: {plain_s / image_s:.0f} times faster")


if __name__ == "__main__":
    main()
