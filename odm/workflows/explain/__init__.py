"""Why a scene has its level, and where it lies on the embedding map."""
