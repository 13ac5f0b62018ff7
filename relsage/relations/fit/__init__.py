"""Fitting the vote's weights, over several passes of a stored sample."""
