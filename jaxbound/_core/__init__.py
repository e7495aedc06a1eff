"""What every feature shares: numerics, laws of counts, compiled programs and the runner."""
