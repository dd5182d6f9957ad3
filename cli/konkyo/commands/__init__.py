"""The commands. Each parses arguments, imports what it needs late, and calls one function."""
