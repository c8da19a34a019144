"""Metamorphic rewrites: changes to a module that change nothing about what it does, nor about its verdict."""
