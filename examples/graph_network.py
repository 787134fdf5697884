"""GraphSAGE in PyTorch Geometric, learning where next year's crashes fall.

roadrisk tune --arm count --arm 'examples/graph_network.py:epochs=60,lr=0.001..0.03'
"""

from datetime import timedelta

import roadrisk
import torch
from torch_geometric.nn import GraphSAGE


class GraphNetwork(roadrisk.Model):
    def fit(self, task: roadrisk.Task) -> None:
        self.device = task.device
        ends = [task.past.before(task.past.cutoff - timedelta(120 * back)) for back in range(6)]
        graphs = [end.before(end.cutoff - timedelta(365)).to_pyg().to(self.device) for end in ends]
        crashes = [torch.from_numpy(end.counts(days=365)).to(self.device) for end in ends]
        self.network = GraphSAGE(graphs[0].num_features, 32, 2, 1, dropout=0.3).to(self.device)
        adam = torch.optim.Adam(self.network.parameters(), float(task.options.get("lr", 0.005)))
        for epoch in range(1, int(task.options.get("epochs", 60)) + 1):
            graph, target = graphs[epoch % len(ends)], crashes[epoch % len(ends)]
            shares = self.network.train()(graph.x, graph.edge_index)[:, 0].log_softmax(0)
            loss = -(target * shares).sum() / target.sum().clamp(min=1)
            adam.zero_grad()
            loss.backward()
            adam.step()
            task.report(epoch, loss, self.forecast(task.past) if epoch % 10 == 0 else None)

    @torch.no_grad()
    def forecast(self, past: roadrisk.Past) -> torch.Tensor:
        graph = past.to_pyg().to(self.device)
        shares: torch.Tensor = self.network.eval()(graph.x, graph.edge_index)[:, 0].softmax(0)
        return shares * float(past.baseline("count").sum())
