"""rvjdk.toml: defaults for the options of every command."""
