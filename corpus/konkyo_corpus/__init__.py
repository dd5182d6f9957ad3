"""What the data is: records, text, file formats, votes and releases."""
