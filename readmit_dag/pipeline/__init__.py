"""Every step, the graph, the hashed store, and releases. Nothing below this package knows `Step`."""
