"""The label model (`model.py`), and the orders that it gives: for review and for teaching."""
