"""Other projects' transcribers behind `load`, each at its own default settings."""

from amtzoo import hookimpl


@hookimpl
def amtzoo_adapters() -> dict[str, str]:
    return {
        "basic-pitch": "amtzoo_peers.basic_pitch:adapter",
        "harmonica-medium": "amtzoo_peers.harmonica:medium",
        "harmonica-nano": "amtzoo_peers.harmonica:nano",
        "transkun": "amtzoo_peers.transkun:adapter",
    }
