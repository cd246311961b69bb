"""From parameters to the objects that the core trains with, and the `Session` that owns a model in training."""
