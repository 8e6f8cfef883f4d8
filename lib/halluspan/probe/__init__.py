"""From token features to probabilities and spans: heads, training and decoding."""
