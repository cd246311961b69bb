"""What happened: bins, histograms, candidates, arithmetic and predictions."""
