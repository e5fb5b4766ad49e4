"""The radar view of a scene, large or as a thumbnail."""
