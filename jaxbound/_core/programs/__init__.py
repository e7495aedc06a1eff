"""How float64 kernels become compiled programs: kept between runs, or inside a user's program."""
