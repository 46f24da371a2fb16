"""A trained model: an encoder, the enrolled examples and the head; its file; its export."""
