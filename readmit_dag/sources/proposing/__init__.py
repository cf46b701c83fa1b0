"""What `readmit init` proposes: names suggest a setting, and the rows must bear it out."""
