"""From position reports to scenes: tracks, sectors, indicators and the simulator."""
