"""The resident on Windows, where a named pipe takes the place of the Unix socket.

The file at the resident's address holds the random end of the pipe's name. So, as with a socket, removing the file
withdraws a resident, and a successor can listen while the old one finishes. Nothing rests on that file being private:
the pipe admits only the account that made it, and the client sends nothing until Windows has named the pipe's owner.
"""
