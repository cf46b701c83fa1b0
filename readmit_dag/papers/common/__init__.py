"""What the abdominal-pain and heart-failure papers both report."""
