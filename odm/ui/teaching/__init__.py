"""The Teach page, which leads from votes to a model in use."""
