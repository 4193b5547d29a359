"""Downloaded machine-learning models."""
