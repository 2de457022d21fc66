import typer

from amtzoo import registry


def plugins() -> None:
    """List the installed plugins, and what each offers."""
    for plugin in registry.plugins():
        typer.secho(str(plugin), bold=True)
        if plugin.failure:
            typer.echo(f"  broken: {plugin.failure}")
        for kind, offers in sorted(plugin.offers.items()):
            if offers:
                typer.echo(f"  {kind}: {', '.join(sorted(offers))}")
