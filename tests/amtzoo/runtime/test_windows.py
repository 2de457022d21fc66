from itertools import count

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from amtzoo.runtime.windows import Windower, run_window
from amtzoo.runtime.workers import Workers
from amtzoo.store.config import Window

HOP = 4


def first_sample_of_each_hop(samples):
    return {"frame": samples[::HOP, None]}


@given(
    window=st.builds(
        Window, st.integers(1, 6), st.integers(0, 3), st.integers(0, 3), st.integers(1, 2)
    ),
    live=st.booleans(),
    blocks=st.lists(st.integers(0, 40), min_size=1, max_size=6),
)
def test_the_windows_of_an_identity_model_join_up_as_its_input(window, live, blocks):
    audio = np.arange(1, sum(blocks) + 1, dtype=np.float32)
    windower = Windower(window, HOP, live)
    windows = [w for block in np.split(audio, np.cumsum(blocks)) for w in windower.feed(block)]
    frames = [
        value
        for samples in windows + windower.close()
        for value in run_window(first_sample_of_each_hop, window, HOP, samples)["frame"][:, 0]
    ]
    assert frames == audio[::HOP].tolist()


def test_threads_keep_the_order_and_do_not_read_far_ahead(model):
    source, config = count(1), replace(model.config, hop=1, window=Window(1, 0, 0))
    windows = (np.full(1, number) for number in source)
    results = Workers(2).run(config, lambda samples: {"frame": samples[None]}, windows)
    assert [next(results)["frame"].item() for _ in range(20)] == list(range(1, 21))
    assert next(source) < 30
