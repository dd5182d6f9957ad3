"""What models made of the items. It is kept apart from every person's answer."""

from sqlalchemy import Column, Double, LargeBinary, Table, Text

from konkyo_server.db.tables.columns import Json, metadata, reference, required

suggestions = Table(
    "suggestions",
    metadata,
    reference("items", primary_key=True),
    Column("model", Text, primary_key=True),
    required("fingerprint", Text),
    required("created_at", Double, index=True),
    # Null where the model was asked and gave no usable answer.
    Column("label", Text),
    Column("probabilities", Json),
    Column("rationale", Json),
)

# An encoder's vector for each item, as little-endian float16, since the server loads no encoder.
item_vectors = Table(
    "item_vectors",
    metadata,
    reference("items", primary_key=True),
    required("encoder", Text),
    required("vector", LargeBinary),
)
