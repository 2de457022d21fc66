"""The last layer of a network, which gives a logit for each key."""

from torch import nn

from amtzoo.notes import KEYS

RARE_EVENT, RARE_FRAME = -5.0, -3.0
"""Logits to start from, for onsets or offsets and for frames, since a key is mostly silent."""


def key_head(inputs: int, bias: float) -> nn.Linear:
    head = nn.Linear(inputs, KEYS)
    nn.init.constant_(head.bias, bias)
    return head
