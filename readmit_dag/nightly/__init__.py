"""What each night adds: the worklist, the history of its scores, and the watch on the model."""
