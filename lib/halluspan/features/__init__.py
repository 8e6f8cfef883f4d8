"""From a record to one feature vector per answer token."""
