"""roadrisk's networks, written in PyTorch Geometric.

`layout` lists each parameter with the sizes of its input blocks, its output blocks and their size,
in the order and arrangement in which roadrisk holds them.
"""

import torch
from torch import nn
from torch.nn import functional as F
from torch_geometric.nn import GATConv, SAGEConv

DAYS_OUT = 14


def linear_layout(layer, inputs=None, blocks=1):
    size = layer.out_features // blocks
    return [([layer.weight], inputs or [layer.in_features], blocks, size), ([layer.bias], None, blocks, size)]


class Attention(nn.Module):
    def __init__(self, inputs, residual, heads, head_size, loops):
        super().__init__()
        self.attend = GATConv(inputs, head_size, heads=heads, add_self_loops=loops)
        self.residual = nn.Linear(residual, heads * head_size) if residual else None

    def forward(self, x, beside, edges):
        mixed = self.attend(x, edges)
        return F.relu(mixed + self.residual(beside) if self.residual else mixed)

    def layout(self):
        size, rows = self.attend.bias.numel(), [self.attend.att_src, self.attend.att_dst, self.attend.bias]
        own = [([self.attend.lin.weight], [self.attend.in_channels], 1, size)]
        own += [([row], None, 1, size) for row in rows]
        return own + (linear_layout(self.residual) if self.residual else [])


class Recurrent(nn.Module):
    """gat-gru and stzitd."""

    def __init__(self, model, options, features, loops=True):
        super().__init__()
        layers, heads, size, hidden = (
            int(options[name]) for name in ["layers", "heads", "head-size", "hidden"]
        )
        self.tweedie, self.power = model == "stzitd", options.get("power")
        self.gru_first = self.tweedie or options["order"] == "gru-first"
        widths = [hidden if self.gru_first else features] + [heads * size] * (layers - 1)
        residuals = [None] * (layers - 1) + [hidden] if self.tweedie else widths
        self.layers = nn.ModuleList(Attention(*pair, heads, size, loops) for pair in zip(widths, residuals))
        self.gru = nn.GRU(features if self.gru_first else heads * size, hidden)
        self.blocks = 4 if self.tweedie else 2
        self.head = nn.Linear(heads * size if self.gru_first else hidden, self.blocks * DAYS_OUT)

    def attend(self, first, edges):
        x = first
        for layer in self.layers:
            x = layer(x, first if self.tweedie else x, edges)
        return x

    def forward(self, x, edges, y):
        """The loss and the prediction."""
        if self.gru_first:
            state = self.attend(self.gru(x)[1][0], edges)
        else:
            state = self.gru(torch.stack([self.attend(day, edges) for day in x]))[1][0]
        raw_mean, gate, *rest = self.head(state).T.chunk(self.blocks)
        mean, some = F.softplus(raw_mean).clamp_min(1e-8), y > 0
        if self.tweedie:
            spread = F.softplus(rest[0]) + 1e-3
            power = (
                1.05 + 0.9 * torch.sigmoid(rest[1])
                if self.power == "learned"
                else rest[1] * 0 + float(self.power)
            )
            rate = mean ** (2 - power) / (spread * (2 - power))
            crash_terms = tweedie_terms(*(value[some].double() for value in [y, mean, spread, power]))
        else:
            rate, crash_terms = mean, y[some] * mean[some].log() - torch.lgamma(y[some] + 1)
        log_open = F.logsigmoid(-gate)
        common = torch.where(some, log_open - rate, torch.logaddexp(F.logsigmoid(gate), log_open - rate))
        return -(common.sum() + crash_terms.sum()) / y.numel(), torch.sigmoid(-gate) * mean

    def layout(self):
        gru, hidden = self.gru, self.gru.hidden_size
        attention = [entry for layer in self.layers for entry in layer.layout()]
        recurrent = [
            ([gru.weight_ih_l0], [gru.input_size], 3, hidden),
            ([gru.bias_ih_l0], None, 3, hidden),
            ([gru.weight_hh_l0], [hidden], 3, hidden),
            ([gru.bias_hh_l0], None, 3, hidden),
        ]
        head = linear_layout(self.head, blocks=self.blocks)
        return (recurrent + attention if self.gru_first else attention + recurrent) + head


def tweedie_terms(y, mean, spread, power):
    """The log density plus the Poisson rate, as a Poisson mixture of gamma distributions."""
    rate = mean ** (2 - power) / (spread * (2 - power))
    shape, scale = (2 - power) / (power - 1), spread * (power - 1) * mean ** (power - 1)
    events = torch.arange(1, 80, dtype=y.dtype, device=y.device).unsqueeze(1)
    amounts = torch.distributions.Gamma(events * shape, 1 / scale).log_prob(y)
    return torch.logsumexp(torch.distributions.Poisson(rate).log_prob(events) + amounts, 0) + rate


class Sage(nn.Module):
    def __init__(self, options, link_features):
        super().__init__()
        layers, hidden = int(options["layers"]), int(options["hidden"])
        widths = [3] + [hidden] * layers
        self.encoder = nn.ModuleList(SAGEConv(width, hidden) for width in widths[:-1])
        self.joined = [widths[-1], widths[-1], link_features]
        sizes = [sum(self.joined), hidden, hidden // 2, 1]
        self.decoder = nn.ModuleList(nn.Linear(*pair) for pair in zip(sizes, sizes[1:]))

    def forward(self, x, ends, links, drop):
        """`drop` gets each layer's number and output."""
        edges, depth = torch.cat([ends, ends.flip(0)], 1), len(self.encoder)
        for index, layer in enumerate(self.encoder):
            x = F.relu(layer(x, edges))
            x = drop(index, x) if index + 1 < depth else x
        x = torch.cat([x[ends[0]], x[ends[1]], links], 1)
        for index, layer in enumerate(self.decoder[:2], depth):
            x = drop(index, F.relu(layer(x)))
        return self.decoder[2](x).squeeze(1)

    def layout(self):
        entries = []
        for layer in self.encoder:
            entries.append(
                ([layer.lin_r.weight, layer.lin_l.weight], [layer.in_channels] * 2, 1, layer.out_channels)
            )
            entries.append(([layer.lin_l.bias], None, 1, layer.out_channels))
        first, *rest = self.decoder
        return (
            entries
            + linear_layout(first, self.joined)
            + [entry for layer in rest for entry in linear_layout(layer)]
        )


class RoadGnn(nn.Module):
    """`means` are sparse matrices, one for each relation."""

    def __init__(self, features, layers=2, hidden=32):
        super().__init__()
        self.input, self.output = nn.Linear(features, hidden), nn.Linear(hidden, 1)
        self.layers = nn.ModuleList(nn.Linear(4 * hidden, hidden) for _ in range(layers))

    def forward(self, x, means, y):
        state = F.relu(self.input(F.dropout(x, 0.4)))
        for layer in self.layers:
            state = state + F.relu(layer(torch.cat([state, *(mean @ state for mean in means)], 1)))
        return F.poisson_nll_loss(self.output(state).squeeze(1), y)
