import numpy as np


def bin_edges(values, params):
    ordered = np.sort(values)
    edges = set()
    for k in range(1, params.max_bin):
        last = ordered[max(k * len(ordered) // params.max_bin - 1, 0)]  # of bin k - 1
        above = ordered[ordered > last]  # its repeats must stay with it
        if len(above):
            edges.add((last + above[0]) / 2)
    return sorted(edges)
