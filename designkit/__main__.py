"""``python -m designkit`` is the ``designkit`` command."""

from designkit.cli.root import main

main()
