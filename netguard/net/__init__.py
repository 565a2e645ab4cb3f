"""Connections that netguard itself opens."""
