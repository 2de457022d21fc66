"""MusicNet (Thickstun et al. 2017), with the string and woodwind splits of Cheuk et al. 2021."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from amtzoo import formats
from amtzoo.notes import Note, Performance
from amtzoo.registry.protocols import Piece
from amtzoo_standard.datasets.common import choose, holds, recordings, records

LABEL_RATE = 44100
"""Labels count samples at this rate, even where the audio has been resampled."""
ENSEMBLES = {
    "strings-labelled": "1742 1788 2112 2147 2186 2217 2282 2330",
    "strings-unlabelled": """
        2241-2244 2288 2289 2659 2283-2285 2334-2336 2341 2342 2397 2398 2420 2462 2463 2466 2501
        2502 2570-2573 2626 2627 2629 1789-1793 1805 1807 1822 1824 1835 1859 1916 1918 1919 1922
        1923 1931-1933 2104 2105 2138 2140 2177-2180 2313-2315 2365 2366 2368 2376 2377 2379 2381
        2383 2384 2403 2431-2433 2451 2480-2483 2494 2497 2560 2562 2621 2622 2154-2157 2218-2222
        2293-2297 2113 2114 2521-2523 2586
    """,
    "strings-test": "2106 2191 2298 2628",
    "woodwinds-labelled": "1811 1817 2075 2116 2318 2504",
    "woodwinds-unlabelled": "2117-2119 1812 1813 1818 2415 2417 2319 2320 2505-2507 2076-2083",
    "woodwinds-test": "1819 2416",
}


class MusicNet:
    """A piece is named by its number. All of its instruments share one roll."""

    def recognises(self, root: Path) -> bool:
        return holds(root, "t*_labels/[12]???.csv", "musicnet/t*_labels/[12]???.csv")

    def pieces(self, root: Path, split: str | None) -> list[Piece]:
        pieces = []
        members: dict[str, set[str]] = {"train": set(), "test": set()}
        for stem, audio in recordings(root).items():
            if (part := stem.parent.name.removesuffix("_data")) in members:
                labels = stem.parent.with_name(f"{part}_labels") / f"{stem.name}.csv"
                pieces.append(Piece(stem.name, audio, partial(formats.read, labels, _decode)))
                members[part].add(stem.name)
        members |= {name: _numbers(ranges) for name, ranges in ENSEMBLES.items()}
        return choose(pieces, split, {name: each.__contains__ for name, each in members.items()})


def _numbers(ranges: str) -> set[str]:
    return {str(n) for each in ranges.split() for n in range(int(each[:4]), int(each[-4:]) + 1)}


def _decode(content: bytes) -> Performance:
    return Performance([note for note in records(content, _note) if note])


def _note(row: Mapping[str, str]) -> Note | None:
    """A note that the alignment squeezed to nothing is no note."""
    onset, offset = int(row["start_time"]) / LABEL_RATE, int(row["end_time"]) / LABEL_RATE
    return Note(onset, offset, int(row["note"])) if offset != onset else None


layout = MusicNet()
