# SPDX-License-Identifier: Apache-2.0
"""Trains one of the nucleus detector's networks, and writes its weights. See docs/internals/nuclei-training.md."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from fluorescence import Fluorescence
from network import Network, layers_of, loss_of, targets_of, to_bytes
from scenes import Random
from tissue import Tissue

# What makes the examples, the channels of the three levels, and the radius from which a nucleus gets no votes.
KINDS: dict[str, tuple[type[Tissue | Fluorescence], tuple[int, int, int], float]] = {
    "tissue": (Tissue, (32, 64, 64), 25),
    "fluorescence": (Fluorescence, (16, 32, 48), 20),
}
BATCH = 12


def batch_of(maker: Tissue | Fluorescence, rng: Random, count: int, radius: float) -> tuple[torch.Tensor, torch.Tensor]:
    inputs, labels = zip(*(maker.example(rng) for _ in range(count)), strict=True)
    return torch.from_numpy(np.array(inputs)), torch.from_numpy(np.array([targets_of(x, radius) for x in labels]))


class Muon:
    """Steps along each layer's momentum with its singular values evened out, which learns sooner than Adam does."""

    def __init__(self, weights: list[torch.Tensor]) -> None:
        self.momenta = [(weight, torch.zeros_like(weight)) for weight in weights]

    def step(self, rate: float) -> None:
        for weight, momentum in self.momenta:
            direction = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9).flatten(1)
            direction = (direction / (direction.norm() + 1e-9)).bfloat16()
            for _ in range(5):  # Newton and Schulz's iteration, with Jordan's coefficients
                square = direction @ direction.T
                direction = 3.4445 * direction + (2.0315 * square @ square - 4.775 * square) @ direction
            weight.data.mul_(1 - 0.02 * rate).sub_(direction.reshape(weight.shape), alpha=rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("data", type=Path, help="the folder with tnbc, dsb2018-colour and dsb2018-fluorescence")
    parser.add_argument("weights", type=Path, help="the file to write")
    parser.add_argument("--steps", type=int, default=20000)
    parser.add_argument("--pace", type=float, default=1, help="a factor on the learning rates; lower it to fine-tune")
    parser.add_argument("--state", type=Path, help="a file for the network in floats; training goes on from it")
    options = parser.parse_args()

    cv2.setNumThreads(1)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(options.steps)
    make, widths, radius = KINDS[options.kind]
    maker = make(options.data, rng)
    network = Network(layers_of(*widths)).to(memory_format=torch.channels_last)
    if options.state and options.state.exists():
        network.load_state_dict(torch.load(options.state))
    muon = Muon([convolution.weight for convolution in network.convolutions[:-1]])
    rest = [*network.norms.parameters(), *network.convolutions[-1].parameters()]
    adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    losses = []
    for step in range(options.steps):
        pace = options.pace * min((step + 1) / 100, 1, 1.3 * (1 - step / options.steps))
        adam.param_groups[0]["lr"] = 3e-3 * pace
        if step % 8 == 0:
            maker.refresh(rng)
        inputs, targets = batch_of(maker, rng, BATCH, radius)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(inputs)[-1]
        loss = loss_of(outputs.float().contiguous(), targets)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        adam.step()
        muon.step(0.015 * pace)
        losses.append(loss.item())
        if step % 500 == 499:
            print(f"step {step + 1}: loss {np.mean(losses[-500:]):.4f}", flush=True)
            if options.state:
                torch.save(network.state_dict(), options.state)
    torch.optim.swa_utils.update_bn((batch_of(maker, rng, 64, radius)[0] for _ in range(20)), network)
    options.weights.write_bytes(to_bytes(network, batch_of(maker, rng, 256, radius)[0]))


if __name__ == "__main__":
    main()
