"""Sources of reports that go on and on. Each is a generator that outlives its source's faults."""
