"""The API. Each route reads a request, calls the library or a model, and writes the answer."""
