"""Commands and prompts: arguments in, terminal out. Each command is `command` in its module."""
