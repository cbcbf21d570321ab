"""Running an operation: `dispatcher` takes a request to its handler. The rest is what handlers share."""
