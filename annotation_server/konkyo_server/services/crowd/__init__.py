"""Workers: joining, taking tasks, handing them in and being paid."""
