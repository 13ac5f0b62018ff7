"""Whole tasks, from files to files, with no terminal or server in them. Advice comes as data."""
