"""`readmit serve`: the reports, the worklist, the decision form and the JSON API."""
