"""Read pmfs, counts and tables from text and files, and write files whole."""
