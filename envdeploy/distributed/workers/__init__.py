"""The Ray actors that run episodes, and what is reserved for them and sent to them."""
