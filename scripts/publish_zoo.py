"""Publish every shipped model as OWNER/<its name>, and pin the short names to those commits.

python scripts/publish_zoo.py OWNER [--public] [--dry-run]
"""

from typing import Annotated

from typer import Argument, Option

from amtzoo import publish
from amtzoo.cli.terminal import complain, run_command
from amtzoo.store.catalogue import PINS, Pin, read_pins, shipped_models, write_pins


def publish_zoo(
    owner: Annotated[str, Argument(help="A user or an organisation on the Hub.")],
    public: Annotated[bool, Option("--public", help="Make new repositories public.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check and list, but send nothing.")] = False,
) -> None:
    """Publish the zoo. After a failure, run it again: an unchanged model makes no new commit."""
    models = shipped_models()
    # Every model is checked before any is sent.
    plans = [publish(model, f"{owner}/{model.name}", dry_run=True) for model in models]
    if dry_run:
        for plan in plans:
            print(f"would publish {plan.address} ({sum(plan.files.values()) / 1e6:.1f} MB)")
        return
    pins = read_pins()
    for model in models:
        address = publish(model, f"{owner}/{model.name}", public=public).address
        pins[model.name] = Pin(model.name, address, model.size, model.config)
        print(f"published {address}")
    write_pins(pins.values())
    print(f"wrote {PINS.name}: commit it, and these names load from the Hub")
    if not public:
        complain("new repositories are private: make them public before you release these pins")


if __name__ == "__main__":
    run_command(publish_zoo)
