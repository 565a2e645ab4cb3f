"""Containers, clusters and clouds."""
