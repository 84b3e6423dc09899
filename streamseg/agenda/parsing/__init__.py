"""Reads an agenda as people type or paste it.

`markup` gives plain lines, `markers` takes off their bullets and numbers, and `heading` passes over what
stands around the list. Then `table` or `outline` says which lines are items, and `timing` how long they are.
Every pattern has bounded repeats or one way to match, so time is linear in the text.
"""
