"""The features in GeoJSON, and in the lists of airspaces that openAIP serves."""

from typing import Any

from odm.sources.files import json_documents


def geojson_features(text: str) -> list[dict[str, Any]]:
    return [feature for document in json_documents(text) for feature in _features(document)]


def _features(document: Any) -> list[dict[str, Any]]:
    if isinstance(document, dict):
        if "features" in document or "items" in document:
            document = document.get("features", document.get("items"))
        else:
            document = [document if "geometry" in document else {"geometry": document}]
    items = [item for item in document if isinstance(item, dict)] if type(document) is list else []
    return [_with_properties(item) for item in items]


def _with_properties(item: dict[str, Any]) -> dict[str, Any]:
    """openAIP has them beside the geometry."""
    beside = {key: value for key, value in item.items() if key != "geometry"}
    return {"properties": beside, **item}
