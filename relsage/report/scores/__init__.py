"""Tables, plots and pages of scores, for relations and for sketches."""
