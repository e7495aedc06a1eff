"""`jaxbound.sweep`: rows of problems, cut into chunks, solved on every device, and stored."""
