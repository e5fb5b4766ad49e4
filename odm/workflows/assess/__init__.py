"""From stored tracks and images to levels and replays."""
