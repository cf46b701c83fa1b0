"""Puts studies and staged tables out as a release: a warehouse and its reports."""
