"""The commands of ``recover``, which the root command loads by name."""
