"""Each subcommand is the function `command` of the module that bears its name."""
