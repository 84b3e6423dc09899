"""The `streamseg` command. A subcommand imports the engine only when it runs."""
