"""Checks roadrisk's networks against their PyTorch Geometric twins, given the same weights and inputs.

The Rust tests named `the_networks_match_pytorch_geometric` write the cases and run this script.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F
from twins import Recurrent, Sage

TOLERANCE = 1e-4


def padded(size):
    return -(-size // 16) * 16


def unpad(values, parameters, inputs, blocks, size):
    """One of roadrisk's padded `[inputs, outputs]` matrices as PyTorch's parameters."""
    matrix = torch.tensor(values).view(-1, blocks, padded(size))[:, :, :size].flatten(1)
    if inputs:
        pieces = matrix.split([padded(rows) for rows in inputs])
        matrix = torch.cat([piece[:rows] for piece, rows in zip(pieces, inputs)])
    parts = matrix.T.chunk(len(parameters), 1)
    return [(parameter, part.reshape(parameter.shape)) for parameter, part in zip(parameters, parts)]


def paired(model, tensors):
    return [
        pair for entry, values in zip(model.layout(), tensors, strict=True) for pair in unpad(values, *entry)
    ]


def recurrent(case, member, instances):
    edges = torch.tensor([(j, i) for i, around in enumerate(case["neighbours"]) for j in around if j != i]).T
    model = Recurrent(member["model"], member["options"], instances[0][0].shape[2])

    def run():
        passes = [model(x, edges, y) for x, y in instances]
        return sum(loss for loss, _ in passes), passes[0][1]

    return model, run


def sage(case, member, instances):
    model, share = Sage(member["options"], instances[0][0].shape[1]), float(member["options"]["dropout"])
    junctions, ends = torch.tensor(case["junctions"]), torch.tensor(case["ends"]).T
    counts = torch.stack([y for _, y in instances])

    def drop(layer, x):
        """roadrisk's choice of elements."""
        rows, columns = np.indices(x.shape, np.uint32)
        mixed = rows * np.uint32(padded(x.shape[1])) + columns + np.uint32(case["dropout_seeds"][layer])
        mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
        mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
        return x * torch.from_numpy(mixed ^ mixed >> 16 >= share * 2**32) / (1 - share)

    def run():
        logits = torch.stack([model(junctions, ends, x, drop) for x, _ in instances])
        first = model(junctions, ends, instances[0][0], lambda _, x: x)
        if member["model"] == "sage-count":
            return F.poisson_nll_loss(logits, counts), first.exp()
        weight = (counts == 0).sum() / (counts > 0).sum()
        loss = F.binary_cross_entropy_with_logits(logits, (counts > 0).float(), pos_weight=weight)
        return loss, F.softplus(first - weight.log())

    return model, run


def relative_error(ours, theirs, floor=0.0):
    return ((ours.flatten() - theirs.flatten()).abs().max() / theirs.abs().max().clamp_min(floor)).item()


def errors(case):
    instances = [(torch.tensor(one["x"]), torch.tensor(one["y"]).float()) for one in case["instances"]]
    ours, member = case["pass"], case["arm"]["members"][0]
    model, run = (sage if "ends" in case else recurrent)(case, member, instances)
    for parameter, values in paired(model, ours["weights"]):
        parameter.data = values.contiguous()
    loss, predictions = run()
    loss.backward()
    # A gradient that is truly zero holds only rounding noise.
    floor = 1e-3 * max(parameter.grad.abs().max().item() for parameter in model.parameters())
    gradients = paired(model, ours["gradients"])
    return {
        "outputs": relative_error(torch.tensor(ours["predictions"]), predictions),
        "loss": relative_error(torch.tensor(ours["loss"]), loss),
        "gradients": max(relative_error(values, parameter.grad, floor) for parameter, values in gradients),
    }


def main():
    # Tests run side by side, where waiting threads only spin.
    torch.set_num_threads(1)
    worst = []
    for case in json.loads(Path(sys.argv[1]).read_text()):
        found = errors(case)
        print(case["arm"]["name"], {name: f"{error:.1e}" for name, error in found.items()})
        worst += found.values()
    sys.exit(not all(error <= TOLERANCE for error in worst))


if __name__ == "__main__":
    main()
