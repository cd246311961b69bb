def priority(leaf):
    return leaf.split.gain
