"""ROC curves, the bootstrap and conformal thresholds."""
