"""The command line: arguments and printing. It has no logic of its own."""
