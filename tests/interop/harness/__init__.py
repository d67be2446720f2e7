"""Starts and drives the simulator, the product and the outside tools."""
