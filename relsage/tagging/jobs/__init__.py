"""Long jobs that resume after a kill, on this machine or on Ray."""
