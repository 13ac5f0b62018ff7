"""`relsage serve`: a library in the browser, and its HTTP API."""
