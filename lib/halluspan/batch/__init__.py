"""Detection as a resumable job, in one process or on Ray."""
