"""The ways to store a clique tree's tables for a batch of rows, and the choice between them."""
