"""The built-in studies, and the protocol that trains and judges their models."""
