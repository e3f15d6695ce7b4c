"""Certified designs, as the text files beside this one."""
