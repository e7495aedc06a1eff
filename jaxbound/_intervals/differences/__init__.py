"""The difference between two unknown pmfs, in each share or in a mean."""
