"""The HTTP service: the API, Annif's endpoints and the console. It needs the extra `serve`."""
