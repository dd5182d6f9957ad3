"""The rules of labelling and adjudication, apart from HTTP."""
