import numpy as np


def histogram(codes, gradients, hessians, n_bins):
    G, H, count = np.zeros((3, codes.shape[1], n_bins))
    for feature, column in enumerate(codes.T):
        np.add.at(G[feature], column, gradients)  # G[feature][column] += gradients would add once for each bin
        np.add.at(H[feature], column, hessians)
        np.add.at(count[feature], column, 1)
    return G, H, count


def subtract(parent, child):
    return parent.G - child.G, parent.H - child.H, parent.count - child.count
