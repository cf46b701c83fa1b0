"""Children's returns within 72 hours, by DAMIP on factors that a swarm picks."""
