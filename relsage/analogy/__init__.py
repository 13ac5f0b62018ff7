"""SME, MAC/FAC and SAGE."""
