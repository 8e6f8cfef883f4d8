"""halluspan."""
