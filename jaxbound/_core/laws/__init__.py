"""How counts are drawn, apart from what is asked of them. The bracket needs only `model.py`."""
