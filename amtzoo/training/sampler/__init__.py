"""Endless labelled audio from single notes: `Sampler(settings).clip(rng, seconds)`."""

from amtzoo.training.sampler.sampler import Sampler

__all__ = ["Sampler"]
