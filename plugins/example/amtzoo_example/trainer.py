"""Supervised training, and the same answer for the same audio at a lower level."""

from torch.nn.functional import mse_loss

from amtzoo.training.batch import Batch
from amtzoo.training.modules import System, Tensors, Trainer


class Steady(Trainer):
    def __init__(self, system: System, *, gain: float = 0.3) -> None:
        super().__init__(system)
        self.gain = gain

    def forward(self, batch: Batch) -> Tensors:
        network = self.system.network
        logits = network(self.system.features(batch.audio))
        quiet = self.system(self.gain * batch.audio)["frame"]
        loud = network.activations(logits)["frame"].detach()
        return network.loss(logits, self.targets(batch)) | {"steady": mse_loss(quiet, loud)}
