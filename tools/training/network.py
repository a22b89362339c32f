# SPDX-License-Identifier: Apache-2.0
"""The network in floats, what it is taught to predict, and its conversion to the integers that the engine runs."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from scenes import Array
from torch import nn
from torch.nn import functional

USUAL_RADIUS = 6
ONE = 2**16  # In the fixed point of the multipliers.
# The outputs for each cell of 2 x 2 pixels are the log odds that each pixel is in a nucleus, the log odds that the
# vote is right, and the vote: an ellipse's offset, size, stretch and shear. These are their bytes for each unit.
BYTES_PER_UNIT = [16] * 5 + [64] * 5 + [0] * 6


@dataclass(frozen=True)
class Layer:
    """A convolution of the activations `source`, to which the enlarged `coarse` are added. 0 is the input."""

    source: int
    kernel: int
    stride: int
    channels: int
    coarse: int = 0


def layers_of(fine: int, middle: int, deep: int) -> list[Layer]:
    """A U-Net whose levels have a half, a quarter and an eighth of the working grid's resolution."""
    return [
        Layer(0, 4, 2, fine),
        Layer(1, 3, 1, fine),
        Layer(2, 3, 2, middle),
        Layer(3, 3, 1, middle),
        Layer(4, 3, 2, deep),
        Layer(5, 3, 1, deep),
        Layer(6, 3, 1, deep),
        Layer(7, 1, 1, middle),
        Layer(4, 3, 1, middle, coarse=8),
        Layer(9, 3, 1, middle),
        Layer(10, 1, 1, fine),
        Layer(2, 3, 1, fine, coarse=11),
        Layer(12, 3, 1, fine),
        Layer(13, 1, 1, len(BYTES_PER_UNIT)),
    ]


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, layers: list[Layer]) -> None:
        super().__init__()
        self.layers = layers
        widths = [4] + [layer.channels for layer in layers]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(widths[x.source], x.channels, x.kernel, x.stride, (x.kernel - 1) // 2, bias=x is layers[-1])
            for x in layers
        )
        self.norms = nn.ModuleList([*(nn.BatchNorm2d(width) for width in widths[1:-1]), nn.Identity()])

    def forward(self, inputs: torch.Tensor) -> list[torch.Tensor]:
        """The activations of all layers, from bytes whose last axis is the channel."""
        values = [inputs.permute(0, 3, 1, 2) / 32]
        for layer, convolution, norm in zip(self.layers, self.convolutions, self.norms, strict=True):
            value = norm(convolution(values[layer.source]))
            if layer.coarse:
                value = value + functional.interpolate(values[layer.coarse], scale_factor=2)
            values.append(value if layer is self.layers[-1] else value.relu_())
        return values


def targets_of(labels: Array, greatest_radius: float) -> Array:
    """For each cell: its four pixels' truth, whether it should vote, the vote, and their weights in reverse order.

    A pixel that touches another nucleus counts as outside, which leaves an edge between the two for the outlines."""
    ids = np.unique(np.r_[0, labels.ravel()], return_inverse=True)[1][1:].reshape(labels.shape)
    y, x = np.mgrid[: len(labels), : labels.shape[1]]
    area = np.maximum(np.bincount(ids.ravel()), 1)
    cx, cy, xx, xy, yy = (np.bincount(ids.ravel(), v.ravel()) / area for v in (x, y, x * x, x * y, y * y))
    xx, xy, yy = 4 * (xx - cx * cx) + 1 / 3, 4 * (xy - cx * cy), 4 * (yy - cy * cy) + 1 / 3
    trace = np.sqrt(xx + yy + 2 * np.sqrt(xx * yy - xy * xy))
    mean = trace / 2
    wanted = np.clip((greatest_radius - mean) / 3, 0, 1) * np.clip((area - 6) / 6, 0, 1)
    wanted[0] = 0

    def in_cells(image: Array) -> Array:
        return np.array([image[0::2, 0::2], image[0::2, 1::2], image[1::2, 0::2], image[1::2, 1::2]])

    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    interior = (ids > 0) & (cv2.dilate(ids.astype(np.uint16), cross) == ids)
    corners = in_cells(ids)
    owner = np.where(corners[0] == corners[3], corners[0], corners[1])
    share = (corners == owner).mean(axis=0)
    vote = [
        (cx[owner] - x[::2, ::2] - 0.5) / mean[owner],
        (cy[owner] - y[::2, ::2] - 0.5) / mean[owner],
        np.log(mean / USUAL_RADIUS)[owner],
        ((xx - yy) / (trace * trace))[owner],
        (2 * xy / (trace * trace))[owner],
    ]
    # Small nuclei weigh more for each pixel, and so do cells near a centre.
    emphasis = np.where(owner > 0, np.clip((USUAL_RADIUS / mean) ** 1.3, 1, 3.5)[owner], 1)
    # Few cells lie wholly in a thin nucleus, so a part is enough there.
    minor = mean - np.hypot(xx - yy, 2 * xy) / (2 * trace)
    voting = wanted[owner] * np.minimum(share * np.clip(4 / minor, 1, 2)[owner], 1)
    weight = voting * share * emphasis * np.maximum(1.3 - np.hypot(vote[0], vote[1]), 0.2)
    # The pixels on both sides of an edge must weigh the same, or the outlines of small nuclei would lie too far out.
    around = cv2.dilate(np.where(owner > 0, emphasis, 0), np.ones((5, 5)))
    return np.array([*in_cells(interior), voting, *vote, weight, emphasis, np.maximum(around, 1)], np.float32)


def loss_of(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    entropy = functional.binary_cross_entropy_with_logits
    errors = outputs[:, 5:10] - targets[:, 5:10]
    distance = errors.square().sum(1) + 1.5 * errors[:, 2].square()  # As in cuda/nuclei/process/votes.h.
    is_right = targets[:, 4] / (1 + (distance.detach() / 0.3).square())
    return (
        entropy(outputs[:, :4], targets[:, :4], targets[:, 12:])
        + entropy(outputs[:, 4], is_right, targets[:, 11])
        + 4 * ((distance + 0.003).sqrt() * targets[:, 10]).mean()
    )


def to_bytes(network: Network, samples: torch.Tensor) -> bytes:
    """The file that cuda/nuclei/network/network.h describes. Each channel's range is taken from the samples."""
    with torch.no_grad():
        activations = network.eval()(samples)
    tops = [np.quantile(a.transpose(0, 1).flatten(1).numpy(), 0.9999, axis=1) for a in activations]
    units = [np.maximum(top, 0.05 * top.max()).astype(float) / 127 for top in tops]
    units[0], units[-1] = np.full(4, 1 / 32), 1 / np.maximum(BYTES_PER_UNIT, 1e-9)
    parts = []
    for layer, convolution, norm, unit in zip(
        network.layers, network.convolutions, network.norms, units[1:], strict=True
    ):
        is_last = layer is network.layers[-1]
        fused = convolution if is_last else nn.utils.fuse_conv_bn_eval(convolution, norm)
        weights = fused.weight.detach().numpy() * units[layer.source][:, None, None] / unit[:, None, None, None]
        steps = np.floor(np.abs(weights).max(axis=(1, 2, 3)) / 127 * ONE + 1) / ONE
        whole = np.rint(weights / steps[:, None, None, None])
        # Rounding the weights moves the mean of each output, which the bias makes up for.
        means = activations[layer.source].mean((0, 2, 3)).numpy() / units[layer.source]
        drift = (whole * steps[:, None, None, None] - weights).sum(axis=(2, 3)) @ means
        bias = fused.bias.detach().numpy() / unit - drift + (128.5 if is_last else 0.5)
        skip = units[layer.coarse] / unit if layer.coarse else 0 * unit
        if (127 * (np.abs(whole).sum(axis=(1, 2, 3)) * steps + skip) + np.abs(bias)).max() * ONE >= 2**31:
            raise OverflowError("a layer's sums could pass 32 bits")
        header = [layer.source, layer.coarse, layer.kernel, layer.stride, weights.shape[1], layer.channels]
        parts += [np.array(header, "<i4"), np.rint(np.array([steps, bias, skip]) * ONE).astype("<i4")]
        parts.append(whole.transpose(2, 3, 1, 0).reshape(-1, 4, layer.channels).transpose(0, 2, 1).astype("i1"))
    return b"".join(part.tobytes() for part in parts)
