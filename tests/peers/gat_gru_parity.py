"""Checks roadrisk's gat-gru against PyTorch Geometric, given the same weights and inputs.

The Rust test `the_network_matches_pytorch_geometric` writes the cases and runs this script.
"""

import json
import sys
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional as F
from torch_geometric.nn import GATConv

TOLERANCE = 1e-4


def padded(size):
    return -(-size // 16) * 16


def unpad(values, rows, blocks, size):
    """roadrisk's `[inputs, padded blocks]` as PyTorch's `[outputs, inputs]`."""
    matrix = torch.tensor(values).view(-1, blocks, padded(size))
    return matrix[:rows, :, :size].flatten(1).T


class Attention(nn.Module):
    def __init__(self, inputs, heads, head_size):
        super().__init__()
        self.attend = GATConv(inputs, head_size, heads=heads)
        self.residual = nn.Linear(inputs, heads * head_size)

    def forward(self, x, edges):
        return F.relu(self.attend(x, edges) + self.residual(x))

    def layout(self):
        """Each parameter with its rows, blocks and block size, in roadrisk's order."""
        inputs, size = self.residual.in_features, self.residual.out_features
        rows = [self.attend.att_src, self.attend.att_dst, self.attend.bias]
        return [
            (self.attend.lin.weight, inputs, 1, size),
            *[(row, 1, 1, size) for row in rows],
            (self.residual.weight, inputs, 1, size),
            (self.residual.bias, 1, 1, size),
        ]


class GatGru(nn.Module):
    def __init__(self, case, features):
        super().__init__()
        self.gru_first = case["gru_first"]
        channels, hidden = case["heads"] * case["head_size"], case["hidden"]
        widths = [hidden if self.gru_first else features] + [channels] * (case["layers"] - 1)
        self.layers = nn.ModuleList(Attention(width, case["heads"], case["head_size"]) for width in widths)
        self.gru = nn.GRU(features if self.gru_first else channels, hidden)
        self.head = nn.Linear(channels if self.gru_first else hidden, 28)

    def attend(self, x, edges):
        for layer in self.layers:
            x = layer(x, edges)
        return x

    def forward(self, x, edges):
        if self.gru_first:
            state = self.attend(self.gru(x)[1][0], edges)
        else:
            state = self.gru(torch.stack([self.attend(day, edges) for day in x]))[1][0]
        raw_rate, gate = self.head(state).T.chunk(2)
        return F.softplus(raw_rate).clamp_min(1e-8), gate

    def layout(self):
        gru, hidden = self.gru, self.gru.hidden_size
        attention = [entry for layer in self.layers for entry in layer.layout()]
        recurrent = [
            (gru.weight_ih_l0, gru.input_size, 3, hidden),
            (gru.bias_ih_l0, 1, 3, hidden),
            (gru.weight_hh_l0, hidden, 3, hidden),
            (gru.bias_hh_l0, 1, 3, hidden),
        ]
        head = [(self.head.weight, self.head.in_features, 2, 14), (self.head.bias, 1, 2, 14)]
        return (recurrent + attention if self.gru_first else attention + recurrent) + head


def zip_loss(rate, gate, y):
    log_open = F.logsigmoid(-gate)
    zero = torch.logaddexp(F.logsigmoid(gate), log_open - rate)
    some = log_open - rate + y * rate.log() - torch.lgamma(y + 1)
    return -torch.where(y == 0, zero, some).mean()


def relative_error(ours, theirs, floor=0.0):
    return ((ours.flatten() - theirs.flatten()).abs().max() / theirs.abs().max().clamp_min(floor)).item()


def errors(case):
    instances = [(torch.tensor(one["x"]), torch.tensor(one["y"]).float()) for one in case["instances"]]
    edges = torch.tensor([(j, i) for i, around in enumerate(case["neighbours"]) for j in around if j != i]).T
    model = GatGru(case, instances[0][0].shape[2])
    for (parameter, *shape), values in zip(model.layout(), case["weights"], strict=True):
        parameter.data = unpad(values, *shape).reshape(parameter.shape).contiguous()

    loss = sum(zip_loss(*model(x, edges), y) for x, y in instances)
    loss.backward()
    rate, gate = model(instances[0][0], edges)
    # A gradient that is truly zero holds only rounding noise.
    floor = 1e-3 * max(parameter.grad.abs().max().item() for parameter in model.parameters())
    return {
        "outputs": relative_error(torch.tensor(case["predictions"]), torch.sigmoid(-gate) * rate),
        "loss": relative_error(torch.tensor(case["loss"]), loss),
        "gradients": max(
            relative_error(unpad(values, *shape), parameter.grad, floor)
            for (parameter, *shape), values in zip(model.layout(), case["gradients"], strict=True)
        ),
    }


def main():
    worst = []
    for case in json.loads(Path(sys.argv[1]).read_text()):
        found = errors(case)
        print(case["arm"], {name: f"{error:.1e}" for name, error in found.items()})
        worst += found.values()
    sys.exit(not all(error <= TOLERANCE for error in worst))


if __name__ == "__main__":
    main()
