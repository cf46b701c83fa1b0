"""Episodes, who is in a study, their labels, and the points in time at which risk is predicted."""
