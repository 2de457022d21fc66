"""Plain supervised training."""

from amtzoo.training.batch import Batch
from amtzoo.training.modules import Tensors, Trainer


class Supervised(Trainer):
    """The network's own loss on the labelled clips."""

    ignores_unlabelled = True

    def forward(self, batch: Batch) -> Tensors:
        network = self.system.network
        return network.loss(network(self.system.features(batch.audio)), self.targets(batch))
