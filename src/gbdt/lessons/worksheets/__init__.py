"""Pen-and-paper problems. A topic draws a small table, trains on it, and words what the replay shows.

A draw is thrown away unless its numbers are small fractions, and no tie leaves its answer open.
"""
