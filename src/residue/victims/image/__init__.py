"""Victims that classify images."""
