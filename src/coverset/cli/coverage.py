import click


@click.command()
def coverage():
    pass
