"""The pages that lead from votes to a model."""
