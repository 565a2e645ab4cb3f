"""The abstract interpreter that the Python and JavaScript front ends share.

It walks Python's `ast`; JavaScript is lowered to that first. A front end subclasses `program.Interpreter` with its
own nodes, built-in functions and methods. Calls into libraries are described by the tables in `rules/libraries`.
"""
